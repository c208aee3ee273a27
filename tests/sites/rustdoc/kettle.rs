//! Kettle boils water. Start with [`Kettle`].

mod inner {
    /// An electric kettle.
    ///
    /// # Examples
    ///
    /// ```
    /// let kettle = kettle::Kettle { litres: 2.0 };
    /// if kettle.litres > 1.0 {
    ///     kettle.boil(60u8);
    /// }
    /// ```
    #[derive(Clone, Debug)]
    pub struct Kettle {
        /// How much it holds.
        pub litres: f32,
    }

    impl Kettle {
        /// Heats the water, and returns the seconds that it took.
        pub fn boil<T>(&self, degrees: T) -> Option<f32>
        where
            T: Into<f32>,
        {
            let only_in_the_source = degrees.into();
            Some(only_in_the_source * self.litres)
        }

        /// Every cup that it fills.
        #[deprecated(since = "0.2.0", note = "count them yourself")]
        pub fn cups(&self) -> std::vec::IntoIter<u8> {
            Vec::new().into_iter()
        }
    }
}

pub use inner::Kettle;

/// Removing limescale.
pub mod descaling {
    /// What dissolves limescale.
    pub enum Acid {
        /// Takes 30 minutes.
        Vinegar,
        /// Takes 15 minutes.
        Citric { grams: u32 },
    }

    /// What can be descaled.
    pub trait Descale {
        /// Soaks it in an [`Acid`].
        fn soak(&mut self, acid: Acid);
    }

    impl Descale for crate::Kettle {
        fn soak(&mut self, _: Acid) {}
    }
}
