# The plan's rules, named as in normalize, contrast_model or shrink_variance. Shards and strata share theirs.
for name, steps in RULES.items():

    rule:
        name:
            name.replace("-", "_")
        input:
            inputs(steps),
        output:
            outputs(steps[0]),
        wildcard_constraints:
            **constraints(steps),
        log:
            log_of(steps[0]),
        conda:
            "../envs/bunhill.yaml"
        threads: steps[0]["needs"]["threads"]
        resources:
            mem_mb=megabytes(steps[0]["needs"]),
            runtime=minutes(steps[0]["needs"]),
        params:
            command=command(steps),
            version=PLAN["version"],
        shell:
            "{params.command} --threads {threads} 2> {log:q}"
