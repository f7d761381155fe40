include { BUNHILL_STEP } from '../modules/local/bunhill/step'
include { jobs } from '../subworkflows/local/plan'

// A process for each rule of the plan, named as in BUNHILL_NORMALIZE or BUNHILL_CONTRAST_MODEL.
// Shards and strata share theirs.
workflow BUNHILL {
    take:
    plan

    main:
    def made = channel.empty()
    def reported = channel.empty()
    def module = BUNHILL_STEP

    plan.steps.groupBy { step -> step.rule }.each { rule, steps ->
        def named = module.cloneWithName("BUNHILL_${rule.toUpperCase().replace('-', '_')}".toString())
        def outputs = named.invoke_o(jobs(plan, steps, made))
        made = made.mix(outputs.files)
        reported = reported.mix(outputs.versions)
    }

    emit:
    files    = made
    versions = reported
}
