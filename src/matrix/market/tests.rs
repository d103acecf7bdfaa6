use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const GENERAL: &str = "%%MatrixMarket matrix coordinate real general\n";

fn read_bytes(bytes: &[u8], values: Values) -> Result<Csr<f64>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    read(file.path(), values)?.into_csr()
}

fn triplets(bytes: impl AsRef<[u8]>) -> Vec<(usize, u32, f64)> {
    let matrix = read_bytes(bytes.as_ref(), Values::Keep).unwrap();
    let places = (0..matrix.rows()).flat_map(|row| matrix.span(row).map(move |entry| (row, entry)));
    places.map(|(row, entry)| (row, matrix.col_idx()[entry], matrix.values()[entry])).collect()
}

fn refusal(text: impl AsRef<[u8]>) -> (usize, String) {
    match read_bytes(text.as_ref(), Values::Keep) {
        Err(Error::AtLine { line, cause, .. }) => (line, cause),
        other => panic!("expected a refusal, got {other:?}"),
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_skew_entry_is_mirrored_and_negated() {
    let text = "%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 3\n";
    assert_eq!(triplets(text), [(0, 1, -3.0), (1, 0, 3.0)]);
}

#[test]
fn a_symmetric_diagonal_is_neither_doubled_nor_lost() {
    let lower: String =
        (1..=4).flat_map(|i| (1..=i).map(move |j| format!("{i} {j} 1\n"))).collect();
    let found =
        triplets(format!("%%MatrixMarket matrix coordinate integer symmetric\n4 4 10\n{lower}"));
    assert_eq!(found, (0..16).map(|at| (at / 4, at as u32 % 4, 1.0)).collect::<Vec<_>>());
}

#[test]
fn numbers_are_read_as_fortran_and_numpy_write_them() {
    let found =
        triplets(format!("{GENERAL}1 4 4\n1 1 .45\n1 2 -.036\n1 3 1.5D+02\n1.0e+00 4.0e+00 +2.\n"));
    assert_eq!(found, [(0, 0, 0.45), (0, 1, -0.036), (0, 2, 150.0), (0, 3, 2.0)]);
}

#[test]
fn duplicates_are_summed_and_zeros_kept() {
    let found = triplets(format!("{GENERAL}2 3 5\n2 3 1\n1 2 0\n2 1 5\n2 3 -1\n2 1 2\n"));
    assert_eq!(found, [(0, 1, 0.0), (1, 0, 7.0), (1, 2, 0.0)]);
}

#[test]
fn an_array_is_column_major() {
    let general = triplets("%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n");
    assert_eq!(general, [(0, 0, 1.0), (0, 1, 3.0), (1, 0, 2.0), (1, 1, 4.0)]);
    let skew = triplets("%%MatrixMarket matrix array real skew-symmetric\n2 2\n5\n");
    assert_eq!(skew, [(0, 0, 0.0), (0, 1, -5.0), (1, 0, 5.0), (1, 1, 0.0)]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = format!("{GENERAL}2 2 2\n1 2 1.5\n2 1 -2\n");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 10] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace(' ', "\t").trim_end().into(),
        clean.to_uppercase().into(),
        clean.replace("general\n", "general\n\n   % an indented comment\n").into(),
        clean.replace("1.5\n", "1.5 % a note\n\n% more\n").into(),
        [GENERAL.as_bytes(), b"% Latin-1: \xe9\n", &clean.as_bytes()[GENERAL.len()..]].concat(),
        format!("\u{feff}\n{clean}").into(),
        utf16,
        gzip(clean.as_bytes()),
    ];
    for variant in variants {
        assert_eq!(triplets(&variant), [(0, 1, 1.5), (1, 0, -2.0)], "{}", variant.escape_ascii());
    }
}

#[test]
fn a_complex_file_is_refused_by_name_unless_only_its_pattern_is_wanted() {
    let text = "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 3 4\n";
    let (line, cause) = refusal(text);
    assert!(line == 1 && cause.contains("complex") && cause.contains("--pattern-only"), "{cause}");
    assert_eq!(read_bytes(text.as_bytes(), Values::Discard).unwrap().col_idx(), [1, 0]);
}

#[test]
fn a_bad_file_gets_its_line_and_cause() {
    let after_banner = [
        ("", 1, "ends before its size line"),
        ("2 2\n", 2, "rows columns entries"),
        ("2 2 2\n1 1 1\n", 3, "after 1 of the 2 entries"),
        ("2 2 1\n1 1 1\n\n2 2 1\n", 5, "more entries than the 1"),
        ("2 2 1\n0 1 1\n", 3, "counts from 1"),
        ("2 2 1\n1 3 1\n", 3, "column 3 is outside"),
        ("2 2 1\n1 1\n", 3, "no value"),
        ("2 2 1\n1 1 1 9\n", 3, "unexpected `9`"),
        ("2 2 1\n1 1 1,5\n", 3, "decimals with a point"),
        ("2 2 1\n1 1 1e999\n", 3, "too large"),
        ("300000000 1 1\n", 2, "limit is 268435456"),
        ("9 9 99999999999999999999\n", 2, "limit is 2147483647"),
        ("200000000 9 1\n1 1 1\n", 2, "64 rows per entry"),
        ("200000000 9 2000000000\n1 1 1\n", 3, "after 1 of the 2000000000"),
    ];
    let whole = [
        ("", 1, "empty"),
        ("1 1 1\n", 1, "expected a banner"),
        ("%%MatrixMarket matrix coordinate real symetric\n", 1, "did you mean `symmetric`?"),
        ("%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", 2, "square"),
        (
            "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
            4,
            "both triangles",
        ),
        ("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 1\n", 3, "diagonal"),
        ("%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 1 1.5\n", 3, "not an integer"),
    ];
    let cases = after_banner.map(|(body, line, cause)| (format!("{GENERAL}{body}"), line, cause));
    for (text, line, cause) in cases.into_iter().chain(whole.map(|(t, l, c)| (t.into(), l, c))) {
        let found = refusal(&text);
        assert!(found.0 == line && found.1.contains(cause), "{text:?}: {found:?}");
    }
}

#[test]
fn lines_are_counted_across_blocks_and_pieces() {
    let entries = 600_000;
    let text = format!("{GENERAL}1 1 {entries}\n{}1 1 x\n", "1 1 1.0\r\n".repeat(entries - 1));
    assert_eq!(refusal(&text).0, entries + 2);
    assert_eq!(triplets(text.replace(" x\n", " 1\n")), [(0, 0, entries as f64)]);
}

#[test]
fn an_endless_line_and_a_cut_archive_are_errors() {
    assert!(refusal(vec![b'%'; 5 << 20]).1.contains("longer than the limit"));
    let archive = gzip(format!("{GENERAL}1 1 1\n1 1 1\n").as_bytes());
    assert!(matches!(
        read_bytes(&archive[..archive.len() - 6], Values::Keep),
        Err(Error::Io { .. })
    ));
}

/// Each `.mtx` member is 1 x 1, and holds its place in the archive.
fn tar(names: &[&str]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (place, name) in names.iter().enumerate() {
        let (text, mut header) = (format!("{GENERAL}1 1 1\n1 1 {place}\n"), tar::Header::new_gnu());
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn an_archive_gives_its_matrix_and_not_the_data_beside_it() {
    for (names, place) in [
        (&["web/web.mtx", "web/web_b.mtx"][..], 0.0),
        (&["w_1/w_1_b.mtx", "w_1/README.txt", "w_1/._w_1.mtx", "w_1/w_1.mtx", "w_1/x.mtx"], 3.0),
        (&["web_coord.mtx", "web.mtx", "._web.mtx"], 1.0),
        (&["notes.txt", "data/only_one.MTX"], 1.0),
    ] {
        assert_eq!(triplets(tar(names)), [(0, 0, place)], "{names:?}");
        assert_eq!(triplets(gzip(&tar(names))), [(0, 0, place)], "{names:?}");
    }
}

#[test]
fn an_archive_without_one_sound_matrix_says_what_it_holds() {
    let whole = gzip(&tar(&["a/a.mtx"]));
    let mut bad_entry = tar(&["a/a.mtx"]);
    bad_entry[512 + GENERAL.len() + 10] = b'x';
    for (bytes, cause) in [
        (tar(&["a/a.mtx", "b/b.mtx"]), "several matrices: a/a.mtx, b/b.mtx;"),
        (tar(&["a.mtx", "b.mtx"]), "several matrices: a.mtx, b.mtx;"),
        (tar(&["a/a.rb", "a/a_b.mtx"]), "no NAME.mtx, only a/a.rb, a/a_b.mtx;"),
        (tar(&["a.txt"; 10]), "a.txt and 2 more"),
        (whole[..whole.len() - 6].to_vec(), "damaged or cut short"),
        (bad_entry, "a/a.mtx:3: `x` is not a number"),
    ] {
        let message = read_bytes(&bytes, Values::Keep).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_binary_file_is_named_and_not_quoted() {
    for (bytes, cause) in [
        (b"PK\x03\x04\x14\0".to_vec(), "this is a zip archive"),
        (b"MATLAB 5.0 MAT-file\0\x01".to_vec(), "this is a MATLAB file"),
        (gzip(&gzip(GENERAL.as_bytes())), "this is a gzip file inside another"),
        (b"\x93NUMPY\x01\0".to_vec(), "this is binary data"),
        (vec![0; 5 << 20], "this is binary data"),
    ] {
        assert!(refusal(bytes).1.starts_with(cause), "{cause}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn entries_in_any_order_give_their_sums(entries in prop::collection::vec((0..5_usize, 0..6_u32, -9..9), 0..40)) {
        let mut sums = std::collections::BTreeMap::new();
        let mut text = format!("{GENERAL}5 6 {}\n", entries.len());
        for (row, column, value) in entries {
            *sums.entry((row, column)).or_insert(0.0) += f64::from(value);
            text += &format!("{} {} {value}\n", row + 1, column + 1);
        }
        let expected: Vec<_> = sums.into_iter().map(|((row, column), sum)| (row, column, sum)).collect();
        prop_assert_eq!(triplets(text), expected);
    }

    #[test]
    fn a_damaged_byte_gives_a_valid_matrix_or_a_line_in_the_file(at in 0..70_usize, byte: u8) {
        let mut bytes = b"%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 .5\n3 3 -1e2\n".to_vec();
        bytes[at] = byte;
        match read_bytes(&bytes, Values::Keep) {
            Ok(matrix) => prop_assert!(matrix.nnz() <= 4),
            Err(error) => prop_assert!(matches!(error, Error::AtLine { line: 1..=5, .. }), "{error}"),
        }
    }
}
