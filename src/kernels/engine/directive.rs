//! `enable subgroups;`, which WGSL requires of a shader that uses subgroups, and naga refuses.

const KEYWORD: &str = "enable";

/// With blanks in place of that directive, so that everything else keeps its offset.
pub(crate) fn for_naga(source: &str) -> String {
    let mut plain = source.to_owned();
    let is_in_a_word = |c: char| c.is_alphanumeric() || c == '_';
    for (start, _) in source.match_indices(KEYWORD) {
        let rest = &source[start + KEYWORD.len()..];
        let is_in_the_list = |c: char| is_in_a_word(c) || c == ',' || c.is_whitespace();
        let (list, after) = rest.split_at(rest.find(|c| !is_in_the_list(c)).unwrap_or(0));
        let stands_alone =
            !source[..start].ends_with(is_in_a_word) && list.starts_with(char::is_whitespace);
        let names = list.split_inclusive(',').map(|item| (item, item.trim_end_matches(',').trim()));
        let others = names.clone().filter(|(_, name)| !matches!(*name, "subgroups" | ""));
        if !stands_alone || !after.starts_with(';') {
            continue;
        }
        let mut at = start + KEYWORD.len();
        for (item, name) in names {
            if name == "subgroups" {
                let whole = start..start + KEYWORD.len() + list.len() + 1;
                let range = if others.clone().count() == 0 { whole } else { at..at + item.len() };
                let blank = |c: char| if c.is_whitespace() { c } else { ' ' };
                let blanks: String = source[range.clone()].chars().map(blank).collect();
                plain.replace_range(range, &blanks);
            }
            at += item.len();
        }
    }
    plain
}

#[test]
fn only_the_directive_is_blanked() {
    for (source, expected) in [
        ("enable subgroups;\nfn", "                 \nfn"),
        ("enable\r\n subgroups , ;é", "      \r\n              é"),
        ("enable subgroups, f16;", "enable            f16;"),
        ("enable f16,subgroups;", "enable f16,         ;"),
    ] {
        assert_eq!(for_naga(source), expected);
    }
    for source in ["enable f16;", "// enable subgroups\nreturn;", "reenable subgroups;", "enable"] {
        assert_eq!(for_naga(source), source);
    }
}
