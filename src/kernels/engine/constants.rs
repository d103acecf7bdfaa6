//! Reads a shader's constants as the crate is compiled, so that a size stands only in the shader.

use super::embedded_shader;
use super::shader::stands_at;

/// The value of `const NAME = ...;` in a file under shaders/. It may be built from `u32` literals and
/// the file's other constants by `*` and `/`, and then by `+`. Anything else fails the build.
pub(in crate::kernels) const fn shader_constant(path: &str, name: &str) -> usize {
    let Some(text) = embedded_shader(path) else { panic!("there is no such shader") };
    value_of(text.as_bytes(), name)
}

const fn value_of(text: &[u8], name: &str) -> usize {
    let mut at = 0;
    while !(stands_at(text, at, "\nconst ")
        && stands_at(text, at + 7, name)
        && stands_at(text, at + 7 + name.len(), " = "))
    {
        assert!(at < text.len(), "the shader declares no such constant");
        at += 1;
    }
    at += "\nconst ".len() + name.len() + " = ".len();
    let (mut sum, mut term, mut operator) = (0, 0, b'+');
    loop {
        let start = at;
        while text[at].is_ascii_alphanumeric() || text[at] == b'_' {
            at += 1;
        }
        let word = text.split_at(at).0.split_at(start).1;
        let Ok(word) = str::from_utf8(word) else { unreachable!() };
        let literal = match usize::from_str_radix(word.split_at(word.len() - 1).0, 10) {
            Ok(digits) if text[at - 1] == b'u' => digits,
            _ => value_of(text, word),
        };
        match operator {
            b'+' => (sum, term) = (sum + term, literal),
            b'*' => term *= literal,
            b'/' => term /= literal,
            _ => panic!("only `+`, `*` and `/` can be read"),
        }
        if text[at] == b';' {
            return sum + term;
        }
        (operator, at) = (text[at + 1], at + " + ".len());
    }
}

#[test]
fn constants_are_read_as_wgsl_reads_them_whatever_the_line_endings() {
    let text =
        b"// Sizes.\r\nconst AB = 7u;\r\nconst A = 100u;\nconst B = 2u * A / 32u + AB * 3u;\n";
    assert_eq!([value_of(text, "A"), value_of(text, "AB"), value_of(text, "B")], [100, 7, 27]);
}
