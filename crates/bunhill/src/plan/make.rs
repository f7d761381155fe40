//! A plan as rules for GNU make 4.3 or later.
//!
//! make compares only times. So each step also depends on an empty file named after a hash of its command, and a
//! changed setting is a missing prerequisite like any other.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use bunhill_stage::{Result, refuse, shell_words};

use super::Plan;
use super::step::Step;

/// A recipe's line cannot hold a line break, so the shell is given one to use.
const PREAMBLE: &str = "define BUNHILL_NEWLINE\n\n\nendef\nexport BUNHILL_NEWLINE\n";

pub(super) fn rules(plan: &Plan, folder: &Path) -> Result<String> {
    let outputs = plan.steps.iter().flat_map(|step| &step.outputs).map(|file| file.path.as_path());
    let mut text = format!("{PREAMBLE}\n.PHONY: bunhill\nbunhill: {}\n", names(outputs)?);
    text += &format!("BUNHILL_RESULTS := {}\n", name(&plan.results)?);
    text += &format!("BUNHILL_REPORT := {}\n", names([plan.report.as_path()])?);
    for step in &plan.steps {
        text += &rule(step, plan.version, &folder.join(".steps"))?;
    }
    Ok(text)
}

fn rule(step: &Step, version: &str, stamps: &Path) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    (version, &step.command).hash(&mut hasher);
    let stamp = stamps.join(format!("{}.{:016x}", step.name, hasher.finish()));
    let inputs = step.inputs.iter().map(|file| &file.path).chain(&step.companions).chain([&stamp]);
    let command: Vec<String> = step.program.iter().chain(&step.command[2..]).map(|text| word(text)).collect();
    let path = |path: &Path| word(&path.to_string_lossy());
    Ok(format!(
        "\n{outputs} &: {inputs}\n\t{command} $(BUNHILL_FLAGS)\n\
         {stamp_name}:\n\t@mkdir -p -- {folder} && rm -f -- {earlier}.* && touch -- {stamp_path}\n",
        outputs = names(step.outputs.iter().map(|file| file.path.as_path()))?,
        inputs = names(inputs.map(|path| path.as_path()))?,
        command = command.join(" "),
        stamp_name = name(&stamp)?,
        folder = path(stamps),
        earlier = path(&stamps.join(&step.name)),
        stamp_path = path(&stamp),
    ))
}

/// Text as one word of a recipe, which make reads first and the shell second.
fn word(text: &str) -> String {
    let lines: Vec<String> = text.split('\n').map(|line| shell_words(&[line])).collect();
    lines.join("\"$BUNHILL_NEWLINE\"").replace('$', "$$")
}

fn names<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<String> {
    Ok(paths.into_iter().map(name).collect::<Result<Vec<_>>>()?.join(" "))
}

/// A path as a target or a prerequisite.
fn name(path: &Path) -> Result<String> {
    let text = path.to_string_lossy();
    // make takes `a(b)` for a member of an archive, and `~a` for a home folder.
    let at_an_end = text.ends_with([')', ' ']).then(|| text.chars().last()).flatten();
    let at_an_end = at_an_end.or(text.starts_with('~').then_some('~'));
    if let Some(bad) = text.chars().find(|c| c.is_control() || ";|%*?[\\".contains(*c)).or(at_an_end) {
        refuse!(
            "{text}: make cannot depend on a path with {bad:?} there",
            "rename it, or link to it by a plainer name"
        );
    }
    let escape = |c: char| match c {
        ' ' | ':' => format!("\\{c}"),
        '$' => "$$".to_owned(),
        // Inside a function these start neither an assignment nor a comment.
        '=' | '#' => format!("$(strip {c})"),
        _ => c.to_string(),
    };
    Ok(text.chars().map(escape).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_escaped_or_refused() {
        assert_eq!(name(Path::new("it's a:$x/k=1.tsv")).unwrap(), r"it's\ a\:$$x/k$(strip =)1.tsv");
        for path in ["a;b", "a|b", "50%", "a*", "a\nb", "copy (2)", "~a"] {
            assert!(name(Path::new(path)).unwrap_err().to_string().contains("rename it"), "{path}");
        }
    }

    #[test]
    fn a_word_stays_on_one_line_and_hides_its_dollars() {
        assert_eq!(word("$(x) y\nz"), r#"'$$(x) y'"$$BUNHILL_NEWLINE"z"#);
    }
}
