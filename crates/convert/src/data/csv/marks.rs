//! Finds a few byte values in a text in which they are close together.
//!
//! `memchr` pays to start each search, and a loop over the bytes mispredicts a branch in each cell.
//! This compares a block at once, in a loop that the compiler vectorises, and then walks its bits.

const BLOCK: usize = 64;

/// The positions of the `wanted` bytes, none of which may be zero.
pub(super) struct Marks<'a, const N: usize> {
    text: &'a [u8],
    wanted: [u8; N],
    /// The end of the block that `bits` describes.
    end: usize,
    /// A bit for each wanted byte in the block that has not been given yet.
    bits: u64,
}

impl<'a, const N: usize> Marks<'a, N> {
    pub(super) fn new(text: &'a [u8], wanted: [u8; N]) -> Self {
        Self { text, wanted, end: 0, bits: 0 }
    }

    #[inline(never)]
    fn bits_of(&self, rest: &[u8]) -> u64 {
        let padded = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        let mut flags: [u8; BLOCK] = rest.first_chunk().copied().unwrap_or_else(padded);
        for byte in &mut flags {
            *byte = self.wanted.iter().fold(0, |flag, wanted| flag | u8::from(byte == wanted));
        }
        // The product has the low bit of each of the eight bytes in its top byte.
        let gather = |eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(*eight))
    }
}

impl<const N: usize> Iterator for Marks<'_, N> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.bits = self.bits_of(self.text.get(self.end..)?);
            self.end += BLOCK;
        }
        let at = self.end - BLOCK + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(at)
    }
}
