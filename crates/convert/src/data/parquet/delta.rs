//! Measures what the delta encodings of strings expand to. A few bytes can declare billions of
//! lengths, and each string can repeat all of the one before it.

use parquet::basic::Encoding;

use super::varint;

/// The memory that decoding `values` takes besides the page. `None` if they are malformed, or more
/// than `most`.
pub(super) fn expansion(encoding: Encoding, mut values: &[u8], most: u32) -> Option<u64> {
    let lengths = 4 * u64::from(most);
    match encoding {
        _ if values.is_empty() => Some(0),
        Encoding::DELTA_LENGTH_BYTE_ARRAY => sum(&mut values, most).map(|_| lengths),
        Encoding::DELTA_BYTE_ARRAY => {
            let prefixes = sum(&mut values, most)?;
            sum(&mut values, most).map(|_| 2 * lengths + prefixes)
        }
        _ => Some(0),
    }
}

/// Takes lengths in the encoding DELTA_BINARY_PACKED from `bytes`, and adds them up.
fn sum(bytes: &mut &[u8], most: u32) -> Option<u64> {
    let mut size = || u32::try_from(varint::unsigned(bytes)?).ok().map(|size| size as usize);
    let (per_block, parts, count) = (size()?, size()?, size()?);
    let per_part = per_block.checked_div(parts).filter(|it| *it > 0 && count <= most as usize)?;
    let mut length = varint::signed(bytes)? as u32;
    let (mut total, mut left) = (u64::from(length), count.saturating_sub(1));
    while left > 0 {
        let least_step = varint::signed(bytes)? as u32;
        for width in bytes.split_off(..parts)?.iter().map(|width| usize::from(*width)) {
            if left == 0 {
                break;
            }
            // Some writers do not pad the last part.
            let packed = bytes.split_off(..bytes.len().min(per_part * width / 8))?;
            for index in 0..per_part.min(left) {
                let mut bits = (index * width..(index + 1) * width).rev();
                let step = bits.try_fold(0u32, |step, at| {
                    Some(step << 1 | u32::from(packed.get(at / 8)? >> (at % 8) & 1))
                })?;
                length = length.wrapping_add(least_step).wrapping_add(step);
                total += u64::from(length);
            }
            left = left.saturating_sub(per_part);
        }
    }
    Some(total)
}
