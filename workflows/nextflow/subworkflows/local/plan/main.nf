// From the config to `bunhill plan`, and from the plan's steps to the modules' inputs.

// The words of the command line, with Nextflow's own quoting undone.
def launchWords() {
    workflow.commandLine.findAll(/(?:'[^']*'|\\.|\S)+/).collect { word ->
        word.replaceAll(/'([^']*)'|\\(.)/) { _all, quoted, escaped -> quoted ?: escaped ?: '' }
    }
}

// Bunhill reads the file itself, so that paths are relative to it and a level such as `no` or `01` stays text.
def configFile() {
    def words = launchWords()
    def ignored = words.find { word -> word.startsWith('--') && !(word.split('=')[0] in ['--outdir', '--analysis']) }
    if (ignored) {
        error("${ignored} would have no effect; set it in the config file")
    }
    def position = words.indexOf('-params-file')
    def path = position >= 0 ? words[position + 1] : params.analysis
    if (!path) {
        error('Name the config of the analysis, with -params-file FILE')
    }
    path.toString()
}

def readPlan() {
    def planning = ['bunhill', 'plan', "--output=${params.outdir}", '--', configFile()].execute()
    def json = new ByteArrayOutputStream()
    def messages = new ByteArrayOutputStream()
    planning.waitForProcessOutput(json, messages)
    if (planning.exitValue() != 0) {
        error(messages.toString('UTF-8').trim())
    }
    messages.toString('UTF-8').eachLine { line -> log.warn(line) }
    def plan = new groovy.json.JsonSlurperClassic().parseText(json.toString('UTF-8'))
    plan.resultNames = plan.steps.collectMany { step -> step.outputs.collect { output -> [output.path, resultName(folderOf(step), output.path).toString()] } }.collectEntries()
    plan.given = plan.steps.collectMany { step -> step.inputs*.path + step.companions }.toSet().minus(plan.resultNames.keySet()).collectEntries { path -> [path, givenFile(path)] }
    plan
}

// Nextflow links each input into the task's folder with a shell command that leaves these characters unescaped.
def givenFile(path) {
    def found = workflow.launchDir.resolve(path)
    def unsafe = found.toString().find(/[$*?\[{\p{Cntrl}]/)
    if (unsafe) {
        error("${found}: Nextflow cannot stage a path with '${unsafe}'; rename it, or link to it by a plainer name")
    }
    found
}

// An output's path within the results folder.
def resultName(folder, path) {
    (folder ? "${folder}/" : '') + new File(path.toString()).name
}

def folderOf(step) {
    step.stratum ? "strata/${step.stratum}".toString() : ''
}

// A companion beside the first input is staged with it. Any other is found through a link, so only its size and
// date are noted, which is enough for a change to rerun the step.
def jobOf(plan, step, made) {
    def beside = new File(step.inputs.first().path).parent
    def (staged, linked) = step.companions.split { path -> new File(path).parent == beside }
    def inputs = step.inputs.collect { input -> plan.given[input.path] ?: made[plan.resultNames[input.path]] }
    def megabytes = inputs.sum { input -> input.size() }.intdiv(1000000)
    def meta = [
        id: step.name,
        version: plan.version,
        program: step.program,
        inputs: step.inputs*.flag,
        outputs: step.outputs.collectEntries { output -> [output.flag, new File(output.path).name] },
        flags: step.flags,
        folder: folderOf(step),
        needs: step.needs + [memory_mb: step.needs.memory_mb + step.needs.memory_per_input_mb * megabytes],
        linked: linked.collect { path -> [plan.given[path].size(), plan.given[path].lastModified()] },
    ]
    [meta, inputs, staged.collect { path -> plan.given[path] }]
}

// A channel of [meta, inputs, companions] for some steps. Each starts when the files that it needs have been made.
def jobs(plan, steps, made) {
    def waiting = steps.collect { step -> [step: step, needed: step.inputs*.path.collect { path -> plan.resultNames[path] }.findAll()] }
    def ready = [:]
    made.mix(channel.of([[:], []])).flatMap { meta, files ->
        [files].flatten().each { found -> ready[resultName(meta.folder, found).toString()] = found }
        def starting = waiting.findAll { job -> ready.keySet().containsAll(job.needed) }
        waiting.removeAll(starting)
        starting.collect { job -> jobOf(plan, job.step, ready) }
    }
}
