//! Files as people save them give the clean file's result, or a message that names the cause.

use std::io::{Cursor, Write};

use bunhill_tables::{Frame, limits};
use tempfile::NamedTempFile;

use super::*;
use std::path::Path;

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

/// A frame as `name=cell,cell name=...`, with `~` for null.
fn shown(frame: &Frame) -> String {
    let cells = |name| frame.text(name).unwrap().iter().map(|cell| cell.unwrap_or("~")).collect::<Vec<_>>().join(",");
    frame.names().into_iter().map(|name| format!("{name}={}", cells(name))).collect::<Vec<_>>().join(" ")
}

fn matrix_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    let read = crate::open_matrix(file(bytes).path(), options).and_then(|matrix| {
        let mut frame = matrix.features().clone();
        for (sample, name) in matrix.samples().iter().enumerate() {
            frame.put_numbers(&format!("[{name}]"), matrix.column(sample)?);
        }
        Ok(shown(&frame))
    });
    read.unwrap_or_else(|error| error.to_string())
}

fn matrix(bytes: impl AsRef<[u8]>) -> String {
    matrix_with(bytes, &ReadOptions::default())
}

fn sheet(text: &str) -> String {
    read_sheet(file(text).path()).map_or_else(|error| error.to_string(), |sheet| shown(&sheet))
}

#[test]
fn every_way_to_save_a_matrix_gives_the_same_values() {
    let clean = "gene\tA\tB\n007\t1.5\t-2\nNA\tNA\t1234.5\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = "feature=007,NA [A]=1.5,~ [B]=-2,1234.5";
    assert_eq!(matrix(utf16), expected);
    for saved in [
        clean,
        "\u{feff}gene,A,B\r\n007,1.5,-2\r\nNA,,1234.5",
        "gene;A;B\r007;1,5;-2\rNA;#N/A;1.234,5\r",
        "sep=;\ngene;A;B\n007;1.5;−2\nNA;nan;1 234.5\n",
        "A\tB\n007\t1.5\t-2\nNA\tnull\t1234.5\n",
        "\"A\" \"B\"\n\"007\" 1.5 -2\n\"NA\" NA 1234.5\n",
        "\"\",\"A\",\"B\"\n\"007\",1.5,-2\n\"NA\",NA,\"1,234.5\"\n",
        "\"\",\"gene\",\"A\",\"B\"\n\"1\",\"007\",1.5,-2\n\"2\",\"NA\",NA,1234.5\n",
        "My study,,\n,,\ngene , A , B \n 007 , 1.5, -2\n,,\nNA,-,1234.5\nTotal,1.5,1232.5\n,,\n",
        "Exported,Monday\nBy,the core\n\ngene,A,B\n007,1.5,-2\nNA,n/a,1234.5\n",
        "# made by a, b, c\n#gene,A,B\n007,1.5,-2\n# a note\nNA,.,1234.5\n",
        "\n\tgene\tA\tB\t\n\t007\t1.5\t-2\t\n\tNA\t\t1234.5\t\n",
        "gene,A,B\n007,1.5,-2,\nNA,NA,1234.5,\n",
        "gene,A,B\n,ng/ml,ng/ml\n007,1.5,-2\nNA,NA,1234.5\n",
        "gene,A,B\nGroup,control,treated\nunit,(%),(%)\n007,1.5,-2\nNA,NA,1234.5\n",
        "gene,day 1,day 1\n,A,B\n007,1.5,-2\nNA,NA,1234.5\n",
        "gene,A,B\n007,1.5,-2\nNA,NA,1234.5\nno_feature,7,8\nalignment_not_unique,0,0\n",
        "A|B|gene\n1.5|-2|007\nNA|1234.5|NA\n",
    ] {
        assert_eq!(matrix(saved), expected, "{saved:?}");
    }
}

#[test]
fn what_is_in_doubt_is_refused_with_its_place() {
    for (saved, cause) in [
        ("id,A,B\ng1,1,2\ng2,3,low\n", "line 3: column 'B' holds 'low'"),
        ("id,A,B\ng1,1,Filtered\ng2,3,Filtered\ng3,4,5\n", "line 2: column 'B' holds 'Filtered'"),
        ("id,A,B\ng1,1,low\ng2,3,high\ng3,4,5\n", "also words such as 'low' in data row 1"),
        ("id,A,B\ng1,1,<0.1\ng2,3,<0.2\n", "line 2: column 'B' holds '<0.1'"),
        ("id\tA\tB\ng1\t1,234\t2\n", "line 2: '1,234' could be a fraction or thousands"),
        ("id\tA\tB\ng1\t1,5\t2.5\ng2\t3,5\t1\n", "line 2: column 'B' holds '2.5'"),
        ("id,A,B\ng1,1,2\ng2,3,4\ng3,5", "line 4: it has 2 of the header's 3 cells"),
        ("id,A,B\ng1,1,2\ng2,3,4\ng3,5,6,7\n", "line 4: it has 4 cells"),
        ("A,B,\ng1,1,2\ng2,3,4\n", "line 2: column 3 holds '2' but has no name"),
        ("g1,1,2\ng2,3,4\n", "line 1: 'g1', '1', ... looks like data"),
        ("A,B\n10,2\n30,4\n", "could be ids or a sample"),
        ("id,A,A\ng1,1,2\n", "two columns are named 'A'"),
        ("id\tnote\tA\ng1\t\"x\t1\ng2\ty\"\t2\ng3\tz\t3\n", "line 2: a quote opens here"),
        ("id,A,B\ng1,low,low\ng2,1,low\ng3,2,3\ng4,2,3\ng5,2,3\n", "line 2: column 'A' holds 'low'"),
        ("gene,sample,value\np,a,1\np,b,2\nq,a,3\nq,b,4\n", "--sample-column 'sample' --value-column 'value'"),
        (">seq\nACGT\n", "this is a FASTA file"),
        ("BAM\x01\0\0", "this is a BAM file"),
        ("\x6c\x1b\x01\x7f", "this is a PLINK .bed file"),
        ("id,A,B\n", "no rows"),
        ("", "no table"),
    ] {
        assert!(matrix(saved).contains(cause), "{saved:?} gave {}", matrix(saved));
    }
}

#[test]
fn a_place_is_an_annotation_only_beside_a_chromosome() {
    assert_eq!(matrix("id,Length,Pos,Neg\ng,9,1,2\n"), "feature=g Length=9 [Pos]=1 [Neg]=2");
    assert_eq!(matrix("id,Chr,Pos,A\ng,9,1,2\n"), "feature=g Chr=9 Pos=1 [A]=2");
}

#[test]
fn a_table_that_leads_with_a_place_has_its_ids_further_on_or_is_known_by_it() {
    assert_eq!(matrix("chr,start,end,gene,A\n1,0,9,g,2\n"), "feature=g chr=1 start=0 end=9 [A]=2");
    assert_eq!(
        matrix("#chrom,start,end,name,score,A\nchr1,0,9,.,5,2\n"),
        "feature=chr1:0-9 chrom=chr1 start=0 end=9 name=. score=5 [A]=2"
    );
}

#[test]
fn windows_text_reads_as_utf8_does_however_late_its_first_accent_comes() {
    for word in ["café", "µM", "37°C", "Müller", "a–b"] {
        let text = format!("id,A\n{}{word},2\n", "g,1\n".repeat(100_000));
        let saved = file(encoding_rs::WINDOWS_1252.encode(&text).0);
        assert_eq!(open_matrix(saved.path(), &ReadOptions::default()).unwrap().ids().last(), Some(word));
    }
}

#[test]
fn a_missing_code_matches_by_value() {
    let options = ReadOptions { missing: vec!["-999".into()], ..ReadOptions::default() };
    assert_eq!(matrix_with("id;A;B\np;-999,0;1,5\nq;-9,99e2;-99\n", &options), "feature=p,q [A]=~,~ [B]=1.5,-99");
}

#[test]
fn a_row_of_sums_is_known_by_its_values_wherever_it_stands() {
    let rows = ["a,1,2.5", "b,2,-1", "c,3,4", "d,4,NA", "e,5,1", "f,6,1"];
    let with =
        |place: usize, row: &str| matrix([&["id,A,B"], &rows[..place], &[row], &rows[place..]].concat().join("\n"));
    for place in [0, 3, 6] {
        assert_eq!(with(place, "Gesamt,21,7.5"), with(place, ""));
    }
    assert!(with(6, "albumin,21,7.6").contains("albumin"));
}

#[test]
fn geo_fields_never_merge() {
    let lines = [
        "!Sample_geo_accession\tGSM1",
        "!Sample_status\tPublic",
        "!Sample_characteristics_ch1\tstatus: sick",
        "!Sample_characteristics_ch1\tdrug: a",
        "!Sample_characteristics_ch1\tdrug: b",
    ];
    assert_eq!(sheet(&lines.join("\n")), "sample=GSM1 geo_status=Public status=sick drug=a drug_2=b");
}

#[test]
fn a_merged_cell_fills_its_rows() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let worksheet = workbook.add_worksheet();
    worksheet.write_row(0, 0, ["group", "sample"]).unwrap().write_column(1, 1, ["a", "b", "c"]).unwrap();
    worksheet.merge_range(1, 0, 2, 0, "control", &Default::default()).unwrap();
    let sheet = read_sheet(file(workbook.save_to_buffer().unwrap()).path()).unwrap();
    assert_eq!(shown(&sheet), "sample=a,b,c group=control,control,~");
}

#[test]
fn a_zip_of_text_is_named_as_such() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("counts.tsv", zip::write::SimpleFileOptions::default()).unwrap();
    let message = matrix(archive.finish().unwrap().into_inner());
    assert!(message.contains("a zip archive, of such files as 'counts.tsv'"), "{message}");
}

#[test]
fn a_long_table_keeps_its_order_across_runs_of_rows() {
    let row = |row: usize| {
        format!("s{},g{},{row},kind {},{}\n", row / 50_000, row * 7 % 50_000, row * 7 % 50_000 % 3, row / 399_999)
    };
    let text = format!("run,gene,value,kind,late\n{}", (0..400_000).map(row).collect::<String>());
    let options =
        ReadOptions { sample_column: Some("run".into()), value_column: Some("value".into()), ..ReadOptions::default() };
    let read = open_matrix(file(&text).path(), &options).unwrap();
    assert_eq!((read.features().names(), read.ids().nth(2)), (vec!["feature", "kind"], Some("g14")));
    assert!(read.column(7).unwrap().into_iter().eq((350_000..400_000).map(f64::from)));
    assert!(
        matrix_with(text + "s0,g7,5,kind 1,0\n", &options).contains("line 400002: 'g7' has two values in sample 's0'")
    );
}

#[test]
fn max_quants_totals_over_experiments_are_no_samples() {
    let read = matrix("Majority.protein.IDs,Intensity,Intensity H,Intensity H a,Intensity H b\nP1,3,3,1,2\n");
    assert_eq!(read, "feature=P1 [Intensity H a]=1 [Intensity H b]=2");
}

#[test]
fn flags_settle_what_is_in_doubt() {
    let options = ReadOptions {
        id_column: Some("Probe".into()),
        sample_columns: vec!["S*".into()],
        annotation_columns: vec!["Score".into()],
        decimal: Some(Decimal::Point),
        missing: vec!["-999".into()],
        ..ReadOptions::default()
    };
    let read = matrix_with("rank\tprobe\tScore\tS1\tS2\n5\t11\t2\t1,234\t-999\n", &options);
    assert_eq!(read, "feature=11 rank=5 Score=2 [S1]=1234 [S2]=~");
}

#[test]
fn rows_keep_their_order_and_lines_their_numbers_across_chunks() {
    let row = |row: usize| format!("g{row},\"a \"\"note\"\",\r\non {row}\",{row}.5,-{row}\r\n");
    let text = format!("id,note,A,B\r\n{}", (0..100_000).map(row).collect::<String>());
    let read = crate::open_matrix(file(&text).path(), &ReadOptions::default()).unwrap();
    assert!(read.column(0).unwrap().into_iter().eq((0..100_000).map(|row| f64::from(row) + 0.5)));
    assert_eq!(read.features().text("note").unwrap().value(99_999), "a \"note\",\r\non 99999");
    let spoiled = text.replace(",60000.5,", ",x,").replace(",90000.5,", ",y,");
    assert!(matrix(spoiled).contains("line 120002: column 'A' holds 'x'"));
}

#[test]
fn a_sample_whose_first_rows_are_all_words_is_no_annotation() {
    let row = |row: usize| format!("g{row},1,{}\n", if row < 15_000 { "Filtered" } else { "2" });
    let read = matrix(format!("id,A,B\n{}", (0..15_010).map(row).collect::<String>()));
    assert!(read.contains("column 'B' holds numbers, and also words such as 'Filtered' in data row 1"), "{read}");
}

#[test]
fn every_way_to_save_a_sheet_gives_the_same_cells() {
    for saved in [
        "sample,group,dose\n01,null,1.5\n01,None,\n",
        "group;Sample ID;dose\nnull;01;1,5\nNone;01;-\n",
        "Samples of May\n\nname\tgroup\tdose\n01\tnull \t1.5\n\n01\tNone\n",
        "\"group\" \"dose\"\n\"01\" \"null\" 1.5\n\"01\" \"None\" NA\n",
        "sample,group,dose\n,,(mg)\n01,null,1.5\n01,None,\n",
        ",sample,group,dose\n0,01,null,1.5\n1,01,None,\n",
    ] {
        assert_eq!(sheet(saved), "sample=01,01 group=null,None dose=1.5,~", "{saved:?}");
    }
    assert_eq!(sheet("Title\nsample,group\na,x\nb,y\n"), "sample=a,b group=x,y");
    assert_eq!(sheet("\"\",\"sample\"\n\"a\",1\n\"b\",2\n"), "sample=a,b sample_number=1,2");
    assert!(sheet("sample,group\na,x\n,y\n").contains("data row 2 has no sample id"));
}

#[test]
fn semicolons_within_cells_do_not_part_them() {
    let contrasts = read_cells(file("id,variable,blocking\nc1,group,a;b\nc2,group,a;b\n").path()).unwrap();
    assert_eq!(shown(&contrasts), "id=c1,c2 variable=group,group blocking=a;b,a;b");
    for saved in [
        "P1;P2\nP 3\n",
        "\u{feff}\"P1;P2\"\r\n\r\n P 3 \r\n",
        "P1;P2\tx\nP 3\ty\n",
        "\"x\"\n\"1\" \"P1;P2\"\n\"2\" \"P 3\"\n",
    ] {
        assert_eq!(read_ids(file(saved).path()).unwrap(), ["P1;P2", "P 3"], "{saved:?}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    assert!(matrix(format!("id{}\n", ",s".repeat(limits::COLUMNS))).contains("over 200000 columns"));
    assert!(
        matrix(format!("id,A\ng1,1\n{},1\n", "x".repeat(limits::CELL_BYTES + 1)))
            .contains("line 3: a cell is over 16 MB")
    );
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packed.write_all(&vec![b' '; 1 << 20]).unwrap();
    let bomb = file(packed.finish().unwrap().repeat(1000));
    let error = std::io::copy(&mut crate::text::open(bomb.path()).unwrap(), &mut std::io::sink()).unwrap_err();
    assert!(error.to_string().contains("over 500 times"));
}

/// Parquet has no checksums by default, so a changed byte may pass; but it must never panic.
#[test]
fn damaged_files_never_panic() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/formats");
    for name in ["parquet/pyarrow_types.parquet", "parquet/polars.parquet", "parquet/duckdb.parquet", "study.xlsx"] {
        let whole = std::fs::read(fixtures.join(name)).unwrap();
        assert!(matrix(&whole[..whole.len() - 30]).contains("cannot be read as"), "{name}");
        for position in (4..whole.len()).step_by(whole.len().div_ceil(700)) {
            let mut damaged = whole.clone();
            damaged[position] ^= [0x01, 0x80, 0xff][position % 3];
            matrix(&damaged);
            let _ = read_sheet(file(&damaged).path());
        }
    }
}

#[test]
fn another_tools_table_has_text_ids_and_columns_of_numbers() {
    let table = crate::open_table(file("logFC;symbol\n007;1,5;a\n12;NA;NA\n").path()).unwrap().read_all().unwrap();
    assert_eq!(shown(&table), "feature=007,12 logFC=1.5,~ symbol=a,~");
    assert!(table.column("logFC").unwrap().data_type().is_floating());
}

#[test]
fn a_named_index_gives_way_to_the_ids_beside_it() {
    assert_eq!(matrix("index,gene,A\n7,p,1.5\n2,q,2.5\n"), "feature=p,q index=7,2 [A]=1.5,2.5");
}

#[test]
fn a_column_named_id_does_not_displace_numbered_samples() {
    assert_eq!(sheet("array,id,IID\n4,1,1\n1,2,2\n"), "sample=4,1 id=1,2 IID=1,2");
}

#[test]
fn geo_characteristics_that_share_a_cell_or_differ_by_a_sign_stay_apart() {
    let lines = ["!Series_title\tx", "!Sample_geo_accession\tGSM1", "!Sample_characteristics_ch1\tCD4+: y; CD4-: n"];
    assert_eq!(sheet(&(lines.join("\n") + "\n!series_matrix_table_begin\n")), "sample=GSM1 cd4_plus=y cd4=n");
}

#[test]
fn a_formula_with_no_saved_value_is_not_taken_for_missing() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let worksheet = workbook.add_worksheet().set_formula_result_default("");
    worksheet.write_column(0, 0, ["gene", "p", "q", "r"]).unwrap().write(0, 1, "A").unwrap();
    worksheet.write_column(1, 1, [1.5, 2.5]).unwrap().write_formula(3, 1, "=B2+1").unwrap();
    let saved = workbook.save_to_buffer().unwrap();
    assert_eq!(matrix(&saved), "feature=p,q,r [A]=1.5,2.5,~");

    // Without its type, the empty text becomes no value at all, as openpyxl writes it.
    let mut parts = zip::ZipArchive::new(Cursor::new(saved)).unwrap();
    let mut rewritten = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..parts.len() {
        let part = parts.by_index(index).unwrap();
        rewritten.start_file(part.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        rewritten.write_all(std::io::read_to_string(part).unwrap().replace(" t=\"str\"", "").as_bytes()).unwrap();
    }
    let message = matrix(rewritten.finish().unwrap().into_inner());
    assert!(message.contains("row 4") && message.contains("no saved value"), "{message}");
}
