//! The members of a workbook that describe its worksheets (ECMA-376, part 1, chapter 18), and the worksheets' names.

use std::fmt::Write;

use super::cells::escaped;

pub(super) const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
pub(super) const NAMESPACE: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

/// Styles 0, 1 and 2 are plain, text and bold. The text format keeps an id as text even after its cell is edited.
const STYLES: &str = concat!(
    r#"<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>"#,
    r#"<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>"#,
    r#"<fills count="2"><fill><patternFill patternType="none"/></fill>"#,
    r#"<fill><patternFill patternType="gray125"/></fill></fills>"#,
    r#"<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"#,
    r#"<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>"#,
    r#"<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>"#,
    r#"<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>"#,
    r#"<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>"#,
    r#"<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>"#,
);

/// The name and text of every member but the worksheets.
pub(super) fn members(worksheets: &[String]) -> [(&'static str, String); 5] {
    let (mut types, mut sheets, mut relations) = (String::new(), String::new(), String::new());
    for (name, number) in worksheets.iter().zip(1..) {
        let path = format!("worksheets/sheet{number}.xml");
        let _ = write!(types, r#"<Override PartName="/xl/{path}" ContentType="{CONTENT}.worksheet+xml"/>"#);
        let _ = write!(sheets, r#"<sheet name="{}" sheetId="{number}" r:id="rId{number}"/>"#, escaped(name));
        relations += &relation(number, "worksheet", &path);
    }
    relations += &relation(worksheets.len() + 1, "styles", "styles.xml");
    let relationships =
        |list: &str| format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{list}</Relationships>"#);
    let types = format!(
        "<Types xmlns=\"{PACKAGE}/content-types\">\
         <Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>\
         <Default Extension=\"xml\" ContentType=\"application/xml\"/>\
         <Override PartName=\"/xl/workbook.xml\" ContentType=\"{CONTENT}.sheet.main+xml\"/>\
         <Override PartName=\"/xl/styles.xml\" ContentType=\"{CONTENT}.styles+xml\"/>{types}</Types>"
    );
    let workbook = format!(
        "<workbook xmlns=\"{NAMESPACE}\" xmlns:r=\"{RELATION}\"><bookViews><workbookView/></bookViews>\
         <sheets>{sheets}</sheets></workbook>"
    );
    [
        ("[Content_Types].xml", types),
        ("_rels/.rels", relationships(&relation(1, "officeDocument", "xl/workbook.xml"))),
        ("xl/workbook.xml", workbook),
        ("xl/_rels/workbook.xml.rels", relationships(&relations)),
        ("xl/styles.xml", format!(r#"<styleSheet xmlns="{NAMESPACE}">{STYLES}</styleSheet>"#)),
    ]
    .map(|(name, text)| (name, format!("{DECLARATION}{text}")))
}

fn relation(number: usize, kind: &str, target: &str) -> String {
    format!(r#"<Relationship Id="rId{number}" Type="{RELATION}/{kind}" Target="{target}"/>"#)
}

/// The nearest names that Excel accepts: distinct in any letter case, of at most 31 characters, and without `[]:*?/\`.
pub(in crate::export) fn worksheet_names(wanted: &[String]) -> Vec<String> {
    const LONGEST: usize = 31;
    // Excel keeps this name for itself.
    let mut taken = std::collections::HashSet::from(["history".to_owned()]);
    let distinct = |name: &String| {
        // A letter past the basic plane would count twice.
        let is_barred = |letter: char| letter.is_control() || letter >= '\u{fffe}' || r"[]:*?/\".contains(letter);
        let name = name.replace(is_barred, "_");
        let letters: Vec<char> = name.trim_matches(['\'', ' ']).chars().collect();
        let numbered = (1..).map(|copy| {
            let suffix = if copy == 1 { String::new() } else { format!(" ({copy})") };
            without_middle(&letters, LONGEST - suffix.len()) + &suffix
        });
        numbered.into_iter().find(|name| !name.is_empty() && taken.insert(name.to_lowercase())).unwrap_or_default()
    };
    wanted.iter().map(distinct).collect()
}

fn without_middle(letters: &[char], most: usize) -> String {
    if letters.len() <= most {
        return letters.iter().collect();
    }
    let end = (most - 1) / 2;
    letters[..most - 1 - end].iter().chain(&['…']).chain(&letters[letters.len() - end..]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_become_legal_and_stay_distinct() {
        let long = |middle: &str| format!("treated_with_compound_{middle}_for_a_day_vs_untreated");
        let wanted = ["a/b".into(), "A:B".into(), "History".into(), "'x'".into(), long("1"), long("2")];
        let names = super::worksheet_names(&wanted);
        assert_eq!(names[..4], ["a_b", "A_B (2)", "History (2)", "x"]);
        assert!(names[4] != names[5] && names.iter().all(|name| name.chars().count() <= 31));
    }
}
