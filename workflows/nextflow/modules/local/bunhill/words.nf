// The shell words that a step builds from its meta map:
//   id       the step's name
//   inputs   the long flag of each input file, in order, such as ['input', 'samples']
//   outputs  each output's long flag and file name, such as [output: 'effects.parquet']
//   flags    the other words of the command
//   program  optional: the words that start it, if the name of the process does not say

def quote(word) {
    "'" + word.toString().replace("'", "'\\''").replace('\n', "'\$'\\n''") + "'"
}

def program(meta, process) {
    def stage = process.tokenize(':').last().replaceFirst('^BUNHILL_', '').toLowerCase().replace('_', '-')
    (meta.program ?: ['bunhill', stage]).collect { word -> quote(word) }.join(' ')
}

def arguments(meta, inputs) {
    def files = inputs instanceof Path ? [inputs] : inputs.toList()
    def reading = [meta.inputs, files].transpose().collectMany { flag, path -> ["--${flag}", path] }
    def writing = meta.outputs.collectMany { flag, name -> ["--${flag}", "outputs/${name}"] }
    (reading + (meta.flags ?: []) + writing).collect { word -> quote(word) }.join(' ')
}

def touchOutputs(meta) {
    'mkdir outputs && touch ' + meta.outputs.collect { _flag, name -> quote("outputs/${name}") }.join(' ')
}

def writeVersions(process) {
    "printf '\"%s\":\\n    bunhill: %s\\n' ${quote(process)} \"\$(bunhill --version | cut -d ' ' -f 2)\" > versions.yml"
}
