//! Gets at a matrix's text, through gzip and through a tar archive such as SuiteSparse's downloads.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, Result, ensure};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const TAR_HEADER_BYTES: u64 = 512;
const TAR_MAGIC: (usize, &[u8]) = (257, b"ustar");
const MOST_MEMBERS: usize = 10_000;
const MOST_NAMED: usize = 8;

/// Gives `parse` the matrix that `path` holds, with a path to name in messages.
pub(super) fn read<M>(path: &Path, parse: impl Fn(&Path, &mut dyn Read) -> Result<M>) -> Result<M> {
    let (mut bytes, is_tar) = open(path).map_err(Error::io(path))?;
    if !is_tar {
        return parse(path, &mut bytes);
    }
    // An archive in SuiteSparse's layout is unpacked only once.
    let (names, found) = scan(path, bytes, is_named_after_its_folder, &parse)?;
    let chosen = choose(path, &names)?;
    let found = match found {
        Some(matrix) => Some(matrix),
        None => {
            scan(path, open(path).map_err(Error::io(path))?.0, |name| name == chosen, &parse)?.1
        }
    };
    found.unwrap_or_else(|| {
        Err(Error::Invalid(format!("{} changed as it was read", path.display())))
    })
}

/// The file's bytes after any gzip, and whether they are a tar archive.
fn open(path: &Path) -> io::Result<(Box<dyn Read>, bool)> {
    let mut file = BufReader::new(File::open(path)?);
    let mut bytes: Box<dyn Read> = match file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    };
    let mut head = Vec::new();
    bytes.by_ref().take(TAR_HEADER_BYTES).read_to_end(&mut head)?;
    // A comment may hold the magic word by chance, but a header always holds zeros too.
    let is_tar = head.contains(&0)
        && head.get(TAR_MAGIC.0..).is_some_and(|rest| rest.starts_with(TAR_MAGIC.1));
    Ok((Box::new(io::Cursor::new(head).chain(bytes)), is_tar))
}

/// The names of an archive's files, and the first that is wanted, parsed.
fn scan<M>(
    path: &Path,
    bytes: impl Read,
    is_wanted: impl Fn(&Path) -> bool,
    parse: impl Fn(&Path, &mut dyn Read) -> Result<M>,
) -> Result<(Vec<PathBuf>, Option<Result<M>>)> {
    // tar's messages quote the damaged bytes.
    let damaged =
        |_| Error::Invalid(format!("{}: the archive is damaged or cut short", path.display()));
    let (mut archive, mut names, mut found) = (tar::Archive::new(bytes), Vec::new(), None);
    for member in archive.entries().map_err(damaged)? {
        let mut member = member.map_err(damaged)?;
        let name = String::from_utf8_lossy(&member.path_bytes()).replace(char::is_control, "?");
        let name = PathBuf::from(name.trim_start_matches("./").trim_start_matches('/'));
        // macOS adds a `._` file of metadata beside each real one.
        if !member.header().entry_type().is_file() || stem(&name).starts_with("._") {
            continue;
        }
        ensure!(
            names.len() < MOST_MEMBERS,
            "{}: the archive holds more than {MOST_MEMBERS} files; unpack it and name one",
            path.display()
        );
        if found.is_none() && is_wanted(&name) {
            found = Some(parse(&path.join(&name), &mut member));
        }
        names.push(name);
    }
    // gzip's checksum comes after the archive's end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    Ok((names, found))
}

fn stem(name: &Path) -> &str {
    name.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn folder_name(name: &Path) -> &str {
    name.parent().and_then(|folder| folder.file_name()?.to_str()).unwrap_or_default()
}

fn is_mtx(name: &Path) -> bool {
    name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mtx"))
}

fn is_named_after_its_folder(name: &Path) -> bool {
    is_mtx(name) && stem(name) == folder_name(name)
}

/// The one matrix. NAME_b.mtx, NAME_coord.mtx and the like hold other data about NAME.
fn choose<'a>(path: &Path, names: &'a [PathBuf]) -> Result<&'a Path> {
    let mut matrices: Vec<&Path> = names.iter().map(|it| &**it).filter(|it| is_mtx(it)).collect();
    if matrices.iter().any(|name| is_named_after_its_folder(name)) {
        matrices.retain(|name| is_named_after_its_folder(name));
    } else {
        let owners: HashSet<_> =
            matrices.iter().flat_map(|it| [stem(it), folder_name(it)]).collect();
        matrices.retain(|name| {
            let mut cuts = stem(name).match_indices('_').filter(|(at, _)| *at > 0);
            !cuts.any(|(at, _)| owners.contains(&stem(name)[..at]))
        });
    }
    let cause = match matrices[..] {
        [only] => return Ok(only),
        [] if names.is_empty() => "the archive holds no files".into(),
        [] => format!(
            "the archive holds no NAME.mtx, only {}; download the Matrix Market form",
            listing(&names.iter().map(|name| &**name).collect::<Vec<_>>())
        ),
        _ => format!(
            "the archive holds several matrices: {}; unpack it and name one",
            listing(&matrices)
        ),
    };
    Err(Error::Invalid(format!("{}: {cause}", path.display())))
}

fn listing(names: &[&Path]) -> String {
    let shown: Vec<_> = names.iter().take(MOST_NAMED).map(|name| name.to_string_lossy()).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// What to tell of a file that starts with `head` where a banner should be, if that is not text.
pub(super) fn describe_binary(head: &[u8]) -> Option<String> {
    const PACKED: &str = "unpack it first, since only gzip and tar are read";
    const FORMATS: [(&[u8], &str, &str); 7] = [
        (b"PK\x03\x04", "a zip archive", PACKED),
        (b"BZh", "a bzip2 file", PACKED),
        (b"\xfd7zXZ", "an xz file", PACKED),
        (b"\x28\xb5\x2f\xfd", "a Zstandard file", PACKED),
        (b"7z\xbc\xaf", "a 7-Zip archive", PACKED),
        (&GZIP_MAGIC, "a gzip file inside another", "unpack the outer one first"),
        (b"MATLAB ", "a MATLAB file", "download the Matrix Market form"),
    ];
    if let Some((_, format, advice)) = FORMATS.iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Some(format!("this is {format}, and not Matrix Market text; {advice}"));
    }
    let line = head.trim_ascii_start().split(|byte| matches!(byte, b'\n' | b'\r')).next()?;
    let is_text = str::from_utf8(line)
        .is_ok_and(|line| !line.contains(|c: char| c.is_control() && !c.is_whitespace()));
    (!is_text).then(|| "this is binary data, and not Matrix Market text".into())
}
