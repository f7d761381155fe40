//! Sets as users have them, and their match to the features.

use super::{COMPARE, ENRICH, GENES, SETS, Simulation, called, members, planted};
use crate::support::{Sandbox, assert_close};

fn each_member(line: impl Fn(usize, &str) -> String) -> String {
    (0..SETS)
        .flat_map(|set| members(set).into_iter().map(move |member| (set, member)))
        .map(|(set, member)| line(set, &member))
        .collect()
}

fn with_sets(sandbox: &Sandbox, name: &str, contents: &str) -> String {
    sandbox.write(name, contents);
    format!("{} {COMPARE}", ENRICH.replace("sets.gmt", name))
}

#[test]
fn every_layout_gives_the_same_tests() {
    let sandbox = Simulation::new(1).write(planted);
    sandbox.run(&format!("{ENRICH} {COMPARE}"));
    let expected = sandbox.numbers("sets.parquet", "t");
    let weighted = |set| format!("set{set}\t\t{},1.0\t{}\t\r\n\r\n", members(set).join(",1.0\t"), members(set)[0]);
    for (name, contents) in [
        ("enrichr.txt", (0..SETS).map(weighted).collect()),
        ("plain.tsv", each_member(|set, member| format!("set{set}\t{member}\n"))),
        ("swapped.csv", "id;go term\n".to_owned() + &each_member(|set, member| format!("{member};set{set}\n"))),
        (
            "msigdbr.csv",
            "Gene Symbol,x,gs_name\n".to_owned() + &each_member(|set, member| format!("{member},1,set{set}\n")),
        ),
    ] {
        sandbox.run(&with_sets(&sandbox, name, &contents));
        assert_close(&sandbox.numbers("sets.parquet", "t"), &expected, 0.0);
    }
}

#[test]
fn an_annotation_is_matched_and_a_genes_features_count_once() {
    let sandbox = Simulation::new(2).write(planted);
    let logs = sandbox.read("logs.tsv");
    let annotate = |(line, row): (&str, usize)| {
        let (id, values) = line.split_once('\t').unwrap();
        match row {
            0 => format!("probe\tstratum\tsymbol\t{values}\n"),
            1..20 => format!("p{row}\t{id}\t{id}\t{values}\ncopy{row}\t{id}\t{id}\t{values}\n"),
            _ => format!("p{row}\t{id}\t{id}\t{values}\n"),
        }
    };
    sandbox.write("logs.tsv", logs.lines().zip(0..).map(annotate).collect::<String>());
    let log = sandbox.run(&format!("{ENRICH} {COMPARE}"));
    assert!(log.contains("1250 of its 1250 ids match 'symbol'"), "{log}");
    assert!(sandbox.numbers("sets.parquet", "size").iter().all(|&size| size == 25.0));
    assert_eq!(called(&sandbox), ["set0", "set1"]);
}

#[test]
fn another_species_is_refused_with_examples_from_both_sides() {
    let sandbox = Simulation::new(3).write(planted);
    let upper = each_member(|set, member| {
        format!("set{set}\t{}\n", if set == 9 { member.into() } else { member.to_uppercase() })
    });
    let command = with_sets(&sandbox, "human.tsv", &upper);
    sandbox.refuses(&command, &["human.tsv", "'G0'", "'g0'", "--ignore-case"]);
    sandbox.run(&format!("{command} --ignore-case"));
    assert_eq!(called(&sandbox), ["set0", "set1"]);
    let entrez: String = (0..GENES).map(|gene| format!("set{}\t{gene}\n", gene % 20)).collect();
    sandbox.refuses(&with_sets(&sandbox, "entrez.tsv", &entrez), &["'0'", "'g0'", "--features"]);
}

#[test]
fn a_faulty_collection_is_refused_with_its_line() {
    let sandbox = Simulation::new(4).write(planted);
    let good = format!("good\tx\t{}\n", members(0).join("\t"));
    for (name, contents, phrases) in [
        ("empty.gmt", String::new(), ["line 1", "no set"]),
        ("empty.tsv", "set\tmember\n".into(), ["line 1", "no set"]),
        ("bare.gmt", format!("{good}\nbare name\n"), ["line 3", "no members"]),
        ("nameless.gmt", format!("{good}\tx\tg1\n"), ["line 2", "no name"]),
        ("twice.gmt", format!("{good}good\tx\tg1\n"), ["line 2", "line 1"]),
        ("small.gmt", "one\tx\tg1\ntwo\tx\tg1\tg2\n".into(), ["line 2", "--min-size"]),
        ("ragged.csv", "set,gene\na,g1\na\n".into(), ["line 3", "lacks"]),
    ] {
        sandbox.refuses(&with_sets(&sandbox, name, &contents), &[name, phrases[0], phrases[1]]);
    }
}
