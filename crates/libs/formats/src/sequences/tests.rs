use super::*;

/// Each record's id and residues, or the refusal.
fn parsed(text: &str) -> std::result::Result<Vec<(String, String)>, String> {
    let records = parser(text.as_bytes()).and_then(|parse| parse(text.as_bytes())).and_then(record::refuse_empty);
    let records = records.map_err(|fault| fault.in_file(Path::new("in")).to_string())?;
    Ok(records.into_iter().map(|record| (record.id, String::from_utf8(record.residues).unwrap())).collect())
}

fn residues(text: &str, sequence: usize) -> String {
    parsed(text).unwrap().remove(sequence).1
}

const FASTA: &str = ">one\nACGTAC-TAC\nGT\n>two\nACCTACGTAC\nGA\n>three\nTCG--CGTAC\nGT\n";
/// Formats that say where they end.
const CLOSED: [&str; 8] = [
    "# STOCKHOLM 1.0\n#=GF ID x\none ACGTAC.TAC\n#=GR one SS ..<<..>>..\ntwo ACCTACgTAC\nthree TCG--CGTAC\n\none GT\ntwo GA\nthree GT\n//\n",
    " 3 12\none       ACGTAC-TAC\ntwo       ACCTA CGTAC\nthree     TCG--CGTAC\n\n          GT\n          GA\n          GT\n",
    "3 12 I\none ACGTAC-TAC\ntwo ACCTACGTAC\nthree TCG--CGTAC\none GT\ntwo GA\nthree GT\n",
    "3 12\none\nACGTAC-TAC\nGT\ntwo\nACCTACGTAC\nGA\nthree\nTCG--CGTAC\nGT\n",
    "3 12\none  ACGTAC-TACGT\ntwo  ACCTACGTACGA\nthree  TCG--CGTACGT\n",
    "#NEXUS\n[a [nested]\n comment; ]\nBEGIN DATA;\nDIMENSIONS NTAX=3 NCHAR = 12;\nFORMAT DATATYPE=DNA GAP=: MATCHCHAR=. INTERLEAVE;\nMATRIX\n\
     one ACGTAC:TAC [10]\n'two' ..C...G...\nthree T..::.G...\n\none GT\ntwo .A\nthree ..\n;\n",
    "#nexus\nbegin taxa; dimensions ntax=3; taxlabels one two three; end;\nbegin characters; dimensions nchar=12;\n\
     format datatype=dna interleave=no;\nmatrix\none\nACGTAC-TAC\nGT\ntwo ACCTA CGTAC\nGA\nthree TCG--CGTACGT;\n",
    "#NEXUS\nbegin data; dimensions ntax=3 nchar=12; matrix one ACGTAC-TACGT\ntwo ACCTACGTACGA\nthree TCG--CGTACGT\n;\n",
];
const CLUSTAL: &str = "CLUSTAL W (1.81) multiple sequence alignment\n\n\none    ACGTAC-TAC 9\ntwo    ACCTACGTAC 10\n\
    three  TCG--CGTAC 8\n        *   * ***\n\none    GT 11\ntwo    GA 12\nthree  GT 10\n       * \n";
const PIR: &str = ">DL;one\nputative kinase\nACGTAC-TAC\nGT*\nC;Species: none\n>DL;two\n\nACCTACGTAC GA\n*\n\n>DL;three\nx\nTCG--CGTACGT*\n";

#[test]
fn every_format_gives_the_records_of_fasta_with_any_line_ends() {
    for text in CLOSED.into_iter().chain([CLUSTAL, PIR, FASTA]) {
        for end in ["\n", "\r\n", "\r", " \t\n"] {
            assert_eq!(parsed(&text.replace('\n', end)), parsed(FASTA), "{text}");
        }
        assert_eq!(parsed(&format!("\n# a note\n{text}\n\n")), parsed(FASTA), "{text}");
    }
    assert_eq!(residues(FASTA, 0), "ACGTAC-TACGT");
}

#[test]
fn a_file_that_declares_its_end_is_refused_wherever_it_is_cut() {
    for text in CLOSED.map(str::trim_end) {
        for length in 0..text.len() {
            assert!(parsed(&text[..length]).is_err_and(|message| message.contains("line ")), "{}", &text[..length]);
        }
    }
}

#[test]
fn strict_phylip_names_may_hold_spaces_and_touch_their_residues() {
    let found = parsed("2 7\nSquir MonkACGT\nCrab-E.MacACCT\n\nAAA\nCCC\n").unwrap();
    assert_eq!(found, [("Squir Monk".into(), "ACGTAAA".into()), ("Crab-E.Mac".into(), "ACCTCCC".into())]);
}

#[test]
fn nexus_names_may_be_quoted_and_states_may_be_sets() {
    let text =
        "#NEXUS\nbegin data; format missing=N; matrix\n'O''Neil''s; x' A{A G}(CT)N\nb ACGT\n;\nend;\nbegin trees;\n";
    assert_eq!(parsed(text).unwrap()[0], ("O'Neil's; x".into(), "A???".into()));
}

#[test]
fn the_layout_of_fasta_does_not_matter() {
    for text in ["; note\n\n> a first\r\nac.\r\ngt \r\n\r\n  >b\tsecond\r\nAAA GT", ">a\rAC~GT\r>b\rAAAGT\r"] {
        assert_eq!(parsed(text), parsed(">a\nAC-GT\n>b\nAAAGT\n"));
    }
}

#[test]
fn dots_are_matches_only_where_no_match_is_spelt_out() {
    let reference = ">a\nMKWVTFISLLFHCYGPDQRAYSWQ-E\n";
    for (dotted, meant) in [
        (".RY.S.LT.IY.A.A.E..S.T-..D", "MRYVSFLTLIYHAYAPEQRSYT-Q-D"),
        ("MRWV..................WQAE", "MRWV------------------WQAE"),
    ] {
        assert_eq!(residues(&format!("{reference}>b\n{dotted}"), 1), meant);
        assert_eq!(residues(&format!(">b\n{dotted}\n{reference}"), 0), meant);
    }
    assert_eq!(residues(">a\nGATTACA\n>b\nGA.T.CA\n", 1), "GA-T-CA");
}

#[test]
fn headers_that_share_a_first_word_are_kept_whole() {
    let records = parsed(">Mus musculus\nA\n>Mus caroli\nA\n>Rattus rattus\nA\n").unwrap();
    assert_eq!(records.iter().map(|(id, _)| id).collect::<Vec<_>>(), ["Mus musculus", "Mus caroli", "Rattus"]);
}

#[test]
fn refusals_name_the_line() {
    for (text, message) in [
        ("", "no sequences"),
        ("2 8\nSquir MonkACGT\nCrab-E.MacACCT\nAAAA\nCCCC\n", "as interleaved or as sequential"),
        ("LOCUS x\n", "line 1: \"LOCUS x\" is not how"),
        ("\n>a\nAC\n  >b\nACGT>c\nAC\n", "line 5: '>' in sequence 'b'"),
        (">a\n>b\nAC\n", "line 1: sequence 'a' has no residues"),
        (">a\nACGTACGTACGT\n>b\n............\n", "line 3: the dots in sequence 'b' may mean"),
        (">a\nACGT\n>b\n..A.\n", "the dots in sequence 'b' may mean"),
        (">a\nACGTACGTACGTACGT\n>b\n..A...G..T....T.\n", "the dots in sequence 'b' may mean"),
        (&CLUSTAL.replace("ACCTACG", "ACCTAC"), "line 5: 'two' has length 11 but 'one' has length 12"),
        (&CLUSTAL.replace("three  GT 10\n       * \n", ""), "line 10: 'three' has length 10"),
        (&CLOSED[0].replace("TCG--", "TCG-"), "line 6: 'three' has length 11"),
        (&CLOSED[0].repeat(2), "line 12: more follows"),
        (&CLOSED[1].replace("ACCTA", "ACCT"), "line 3: 'two' has length 11"),
        (&CLOSED[4].replace("ACCTA", "ACCT"), "line 3: 'two' has length 11"),
        (&CLOSED[5].replace("=DNA", "=STANDARD"), "line 6: its DATATYPE is 'standard'"),
        (&CLOSED[7].replace("ACCTA", "ACCT"), "line 4: 'two' does not end at the NCHAR"),
        (&PIR.replace("CGT*", "CG"), "line 13: sequence 'three' has a PIR header, but no '*'"),
    ] {
        let found = parsed(text).unwrap_err();
        assert!(found.contains(message), "{found}");
    }
}
