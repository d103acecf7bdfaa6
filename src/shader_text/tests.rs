use super::*;

fn file(path: &str, text: &str) -> TextFile {
    TextFile { path: path.into(), text: text.into() }
}

/// The first file is the shader.
fn assemble(files: &[(&str, &str)], edits: &Edits) -> Result<ShaderText> {
    let mut find = |name: &str| match files.iter().find(|(known, _)| *known == name) {
        Some((name, text)) => Ok(file(name, text)),
        None => Err(Error::io(Path::new(name))(std::io::ErrorKind::NotFound.into())),
    };
    let first = Piece::whole(files[0].0, find(files[0].0)?);
    ShaderText::assemble(None, vec![first], edits, &mut find)
}

/// Each line that is not blank, after its place.
fn placed(text: &ShaderText) -> Vec<String> {
    let mut start = 0;
    let mut lines = Vec::new();
    for line in text.wgsl.split_inclusive('\n') {
        if !line.trim().is_empty() && !line.starts_with("// #line") {
            let Place { file, line: number, .. } = text.place(start);
            lines.push(format!("{file}:{number} {}", line.trim()));
        }
        start += line.len();
    }
    lines
}

fn edits(replacements: &[(&str, &str)], defines: &[(&str, Option<&str>)]) -> Edits {
    Edits {
        replacements: replacements.iter().map(|&(old, new)| (old.into(), new.into())).collect(),
        defines: defines.iter().map(|&(name, text)| (name.into(), text.map(Into::into))).collect(),
    }
}

fn plain(text: &str) -> Result<Vec<String>> {
    assemble(&[("m", text)], &Edits::default()).map(|text| placed(&text))
}

#[test]
fn included_lines_keep_their_own_places_whatever_the_line_ends() {
    let files = [
        (
            "src/m.wgsl",
            "a\r\n#include \"lib/b.wgsl\" // why\r\n#import top\r\n  # include <lib/c.wgsl>\r\nz",
        ),
        (
            "src/lib/b.wgsl",
            "#pragma once\nb\n#include \"../lib/./b.wgsl\"\n#include \"top.wgsl\"\n#include \"c.wgsl\"",
        ),
        ("src/lib/c.wgsl", "\r\rc"),
        ("top.wgsl", "t"),
    ];
    assert_eq!(
        placed(&assemble(&files, &Edits::default()).unwrap()),
        [
            "src/m.wgsl:1 a",
            "src/lib/b.wgsl:2 b",
            "top.wgsl:1 t",
            "src/lib/c.wgsl:3 c",
            "src/lib/c.wgsl:3 c",
            "src/m.wgsl:5 z"
        ]
    );
}

#[test]
fn macros_replace_whole_words_outside_comments() {
    let text = "#define V vec4<T> // four\n#define T \\\n f32\n#define N N + 1\nV VV 1T N /* V /* V */\n#define X\n*/ T // T\n#undef T\nV";
    let expected = [
        "m:5 vec4<f32> VV 1T N + 1 /* V /* V */",
        "m:6 #define X",
        "m:7 */ f32 // T",
        "m:9 vec4<T>",
    ];
    assert_eq!(plain(text).unwrap(), expected);
}

#[test]
fn one_arm_is_taken_and_the_manifests_defines_win() {
    let text = "#define N 1\n#ifdef A\na\n#if 1 / 0\n#nonsense\n#else\nno\n#endif\n#elif N > 2\nn N\n#else ifndef B\nb\n#else\nc\n#endif";
    let lines = |defines| placed(&assemble(&[("m", text)], &edits(&[], defines)).unwrap());
    assert_eq!(lines(&[("N", Some("3u")), ("A", None)]), ["m:10 n 3u"]);
    assert_eq!(lines(&[]), ["m:12 b"]);
    assert_eq!(lines(&[("B", Some(""))]), ["m:14 c"]);
}

#[test]
fn conditions_are_read_as_c_reads_them() {
    for (condition, holds) in [
        ("1 + 2 * 3 == 7", true),
        ("(1 + 2) * 3 == 7", false),
        ("10 - 4 - 3 == 3 && 7 / 2 % 2", true),
        ("1 << 4 == 0x10u && 32 >> 1 <= 16 && -1 < 0", true),
        ("(6 & 3 | 8 ^ 1) != 11", false),
        ("defined(D) && !defined E && D >= 2", true),
        ("E || false", false),
        ("E && 1 / E", false),
        ("true || 1 / 0", true),
    ] {
        let lines = plain(&format!("#define D 2\n#if {condition}\nyes\n#endif")).unwrap();
        assert_eq!(!lines.is_empty(), holds, "{condition}");
    }
}

#[test]
fn text_is_replaced_in_one_sweep_and_later_lines_keep_their_numbers() {
    let edits =
        edits(&[("{{", "{"), ("}}", "}"), ("{n}", "{{"), ("{n}u", "é\n2"), ("x\ny", "w")], &[]);
    let text = assemble(&[("m", "{{{n}}}\n{n}u;\nx\ny z\nend")], &edits).unwrap();
    assert_eq!(placed(&text), ["m:1 {{{}", "m:2 é", "m:2 2;", "m:3 w z", "m:5 end"]);
}

#[test]
fn a_string_in_a_host_file_is_cut_out_with_its_lines() {
    let host = || Piece::whole("h.js", file("h.js", "let a = `1`;\r\nlet b = `\r\n2\r\n3`; // `"));
    let pieces =
        vec![host().between("b = `\n", "`").unwrap(), host().between("a = `", "`").unwrap()];
    let text = ShaderText::assemble(None, pieces, &Edits::default(), &mut |_| unreachable!());
    assert_eq!(placed(&text.unwrap()), ["h.js:3 2", "h.js:4 3", "h.js:1 1"]);
    for (from, to, cause) in [
        ("let", "`", "at lines 1 and 2 of h.js"),
        ("var", "`", "h.js has no `var`"),
        ("b = ", "let", "h.js has no `let` from line 2 on"),
        ("", "`", "may not be empty"),
    ] {
        let error = host().between(from, to).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn each_fault_is_named_at_its_line() {
    let doubling: String = (0..60).map(|at| format!("#define M{at} M{0} M{0}\n", at + 1)).collect();
    let chain: String = (0..200).map(|at| format!("#define M{at} M{}\n", at + 1)).collect();
    for (text, cause) in [
        ("\n#ifdef A\n", "m:2: this has no `#endif`"),
        ("\n#endif", "m:2: `#endif` has no `#if`"),
        ("#if 1\n#else\n#elif 1\n#endif", "m:3: `#elif` follows an `#else`"),
        ("#if 1 +\n#endif", "m:1: expected a number or a name"),
        ("#if 1.5\n#endif", "m:1: expected an operator before `.5`"),
        ("#if 1 % 0\n#endif", "m:1: this divides by zero"),
        ("#if defined(\n#endif", "m:1: expected `defined(NAME)`"),
        (&format!("#if {}", "(".repeat(3000)), "m:1: a condition may nest"),
        ("#ifdef A B", "m:1: expected one name"),
        ("#define", "m:1: expected one name"),
        ("#define F(x) x", "m:1: `F` takes arguments"),
        ("#inclde \"a\"", "m:1: unknown directive `inclde`; did you mean `include`?"),
        ("\n\n#include \"gone.wgsl\"", "m:3: there is no `gone.wgsl`"),
        ("#error too wide", "m:1: the shader says `#error too wide`"),
        (&(doubling + "M0"), "m:61: with its includes, macros and replacements"),
        (&(chain + "M0"), "m:201: macros may name each other at most 100 deep"),
    ] {
        let error = plain(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let fault = |text, edits| assemble(&[("m.wgsl", text)], &edits).err().unwrap().to_string();
    assert!(fault("#include \"m\"", Edits::default()).contains("does `m` include itself?"));
    assert!(fault("WG", edits(&[("GW", "1")], &[])).contains("`replace` has `GW`"));
    assert!(fault("WGS", edits(&[], &[("WG", None)])).contains("`defines` has `WG`"));
}
