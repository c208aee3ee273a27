//! An embedding, with a byte for each dimension.
//!
//! Only its direction matters, so it is scaled to fill a byte's range. That changes a cosine by about
//! 0.001, and takes a quarter of the memory.

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Vector {
    values: Box<[i8]>,
    length: f32,
}

fn dot(a: &[i8], b: &[i8]) -> f32 {
    a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).fold(0, i32::wrapping_add) as f32
}

impl Vector {
    /// The most that OpenSearch takes.
    const MAX_DIMENSIONS: usize = 16_000;

    /// `None` if the values have no direction, or there are too many.
    pub(crate) fn quantize(values: &[f32]) -> Option<Self> {
        let greatest = values.iter().map(|value| value.abs()).fold(0.0, f32::max);
        let scaled = values.iter().map(|value| (value / greatest * 127.0).round() as i8);
        (greatest.is_normal() && values.len() <= Self::MAX_DIMENSIONS)
            .then(|| Self::new(scaled.collect()))
    }

    fn new(values: Box<[i8]>) -> Self {
        Self { length: dot(&values, &values).sqrt().max(1.0), values }
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.values.iter().map(|value| value.cast_unsigned()).collect()
    }

    pub(crate) fn values(&self) -> &[i8] {
        &self.values
    }

    /// `None` if the two are of different models.
    pub(crate) fn cosine(&self, other: &Self) -> Option<f32> {
        (self.values.len() == other.values.len())
            .then(|| dot(&self.values, &other.values) / (self.length * other.length))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::Vector;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_stored_vector_keeps_its_cosines(pairs in prop::collection::vec((-1.0..1.0_f32, -9.0..9.0_f32), 384)) {
            let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            let stored = Vector::from_bytes(&Vector::quantize(&a).unwrap().to_bytes());
            let cosine = stored.cosine(&Vector::quantize(&b).unwrap()).unwrap();
            assert!((cosine - exact).abs() < 0.002);
        }
    }

    #[test]
    fn values_without_a_direction_are_no_vector() {
        for values in [&[][..], &[0.0, 0.0], &[f32::INFINITY, 1.0], &[f32::NAN]] {
            assert_eq!(Vector::quantize(values), None);
        }
    }
}
