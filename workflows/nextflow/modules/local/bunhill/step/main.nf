include { arguments ; program ; touchOutputs ; writeVersions } from '../words'

// Any one command of Bunhill. Included as BUNHILL_SHRINK_VARIANCE, it runs shrink-variance.
process BUNHILL_STEP {
    tag "${meta.id}"

    input:
    tuple val(meta), path(inputs, stageAs: 'input?/*'), path(companions, stageAs: 'input1/*')

    output:
    tuple val(meta), path('outputs/*'), emit: files
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    """
    ${program(meta, task.process)} ${arguments(meta, inputs)} --threads ${task.cpus} ${args}
    ${writeVersions(task.process)}
    """

    stub:
    """
    ${touchOutputs(meta)}
    ${writeVersions(task.process)}
    """
}
