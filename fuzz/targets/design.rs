//! A formula, and after a line end a contrast: each is parsed, and both are resolved against a small sheet.
#![no_main]

use std::sync::LazyLock;

use bunhill_design::{Formula, Request, Sheet};
use bunhill_tables::Frame;

static SHEET: LazyLock<Sheet> = LazyLock::new(|| {
    let mut frame = Frame::default();
    for (name, cells) in [
        ("sample", "a b c d e f g h"),
        ("group", "x x x x y y y y"),
        ("sex", "f f m m f f m m"),
        ("donor", "1 2 3 4 1 2 3 4"),
        ("age", "31.5 40 22 67 58 45 29 50"),
    ] {
        frame.put_text(name, cells.split(' '));
    }
    Sheet::new("sheet", &frame).expect("the sheet is valid")
});

libfuzzer_sys::fuzz_target!(|source: &str| {
    let (formula, contrast) = source.split_once('\n').unwrap_or((source, source));
    if let Ok(formula) = Formula::parse(formula) {
        let _ = Request { formula, expressions: vec![("name".into(), contrast.into())], ..Request::default() }
            .resolve(&SHEET);
    }
});
