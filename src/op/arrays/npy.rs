//! Reads a .npy file of real numbers. The crates that can do so need a C compiler.

use half::f16;

/// Its shape, and its values in row-major order. The error continues "a file that ...".
pub(super) fn read(bytes: &[u8]) -> Result<(Vec<usize>, Vec<f64>), String> {
    let (header, data) = split(bytes).ok_or("is not in NumPy's format")?;
    let after = |key: &str| Some(header.split_once(key)?.1.split_once(':')?.1.trim_start());
    let fields = || {
        let sides = after("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',');
        let sides = sides.map(str::trim).filter(|side| !side.is_empty());
        let shape: Vec<usize> = sides.map(|side| side.parse().ok()).collect::<Option<_>>()?;
        Some((
            after("descr")?.split(['\'', '"']).nth(1)?,
            after("fortran_order")?.starts_with('T'),
            shape,
        ))
    };
    let (dtype, is_column_major, shape) = fields().ok_or("has a header that cannot be read")?;
    let values = numbers(dtype, data)
        .ok_or_else(|| format!("holds `{dtype}`, and not floats or integers"))?;
    let array = ndarray::ArrayD::from_shape_vec(
        ndarray::ShapeBuilder::set_f(&shape[..], is_column_major),
        values,
    );
    let array = array.map_err(|_| "has too few or too many values for its shape")?;
    Ok((shape, array.iter().copied().collect()))
}

fn split(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (len, rest) = match bytes.strip_prefix(b"\x93NUMPY")? {
        [1, _, low, high, rest @ ..] => (u16::from_le_bytes([*low, *high]).into(), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(len)?;
    Some((str::from_utf8(header).ok()?, data))
}

fn numbers(dtype: &str, data: &[u8]) -> Option<Vec<f64>> {
    let (order, kind, width) = (dtype.get(..1)?, dtype.get(1..2)?, dtype.get(2..)?.parse().ok()?);
    let number: fn(u64, usize) -> f64 = match (kind, width) {
        ("f", 2) => |bits, _| f16::from_bits(bits as u16).to_f64(),
        ("f", 4) => |bits, _| f32::from_bits(bits as u32).into(),
        ("f", 8) => |bits, _| f64::from_bits(bits),
        ("u" | "b", 1..=8) => |bits, _| bits as f64,
        ("i", 1..=8) => {
            |bits, width| ((bits << (64 - 8 * width)) as i64 >> (64 - 8 * width)) as f64
        }
        _ => return None,
    };
    let join = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
    let bits = |item: &[u8]| {
        if order == ">" { item.iter().fold(0, join) } else { item.iter().rfold(0, join) }
    };
    Some(data.chunks_exact(width).map(|item| number(bits(item), width)).collect())
}

#[test]
fn order_and_type_do_not_change_what_is_read() {
    let file = |descr: &str, fortran: &str, data: &[u8]| {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': (2, 3), }}\n");
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()
    };
    let values = [1.0, -2.0, 3.0, 4.0, 5.0, 6.0];
    for bytes in [
        file("<f8", "False", values.map(f64::to_le_bytes).as_flattened()),
        file(">i2", "False", values.map(|it| (it as i16).to_be_bytes()).as_flattened()),
        file(
            "<f4",
            "True",
            [0, 3, 1, 4, 2, 5].map(|at| (values[at] as f32).to_le_bytes()).as_flattened(),
        ),
    ] {
        assert_eq!(read(&bytes), Ok((vec![2, 3], values.into())));
        assert!((0..bytes.len()).all(|len| read(&bytes[..len]).is_err()));
    }
    assert!(read(&file("<c8", "False", &[0; 48])).unwrap_err().contains("`<c8`"));
}
