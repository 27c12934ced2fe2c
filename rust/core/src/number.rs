//! The two number types that kernel recurrences run on: `f64`, and one that cannot overflow.

use std::ops::{Add, Mul};

pub trait Number: Copy + Add<Output = Self> + Mul<Output = Self> + From<f64> {
    #[inline]
    fn power(self, mut exponent: usize) -> Self {
        let (mut result, mut square) = (Self::from(1.0), self);
        while exponent > 0 {
            if exponent & 1 == 1 {
                result = result * square;
            }
            square = square * square;
            exponent >>= 1;
        }
        result
    }
}

impl Number for f64 {}
impl Number for Scaled {}

const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

const BASE: f64 = two_to(256);
const ROOT_OF_BASE: f64 = two_to(128);

/// `mantissa · BASE^exponent`, with `f64`'s precision. The mantissa is 0 or within a factor
/// `ROOT_OF_BASE` of 1. An infinity or NaN that comes in stays one, for callers to refuse.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    mantissa: f64,
    exponent: i64,
}

impl Scaled {
    #[inline]
    fn new(mut mantissa: f64, mut exponent: i64) -> Self {
        if mantissa == 0.0 {
            // Far below any other value, so that sums ignore it, yet safe to add to itself.
            exponent = i64::MIN / 4;
        } else if !mantissa.is_finite() {
            // Likewise far above, so that no sum drops it.
            exponent = i64::MAX / 4;
        } else {
            while mantissa.abs() >= ROOT_OF_BASE {
                (mantissa, exponent) = (mantissa / BASE, exponent + 1);
            }
            while mantissa.abs() < 1.0 / ROOT_OF_BASE {
                (mantissa, exponent) = (mantissa * BASE, exponent - 1);
            }
        }
        Self { mantissa, exponent }
    }

    /// Infinite or 0 where the value is out of range.
    pub fn to_f64(self) -> f64 {
        let factor = if self.exponent < 0 { 1.0 / BASE } else { BASE };
        (0..self.exponent.abs().min(6)).fold(self.mantissa, |value, _| value * factor)
    }

    /// `1/√x`, or 0 where `x` is not positive: what normalises a kernel with that self-kernel.
    pub fn inverse_root(self) -> Self {
        if !self.is_finite() {
            return Self::from(f64::NAN);
        }
        if self.mantissa <= 0.0 {
            return Self::from(0.0);
        }
        let odd = self.exponent.rem_euclid(2) == 1;
        let mantissa = self.mantissa * if odd { BASE } else { 1.0 };
        Self::new(1.0 / mantissa.sqrt(), -self.exponent.div_euclid(2))
    }

    /// Whether a product of three such values is sure to fit an `f64`.
    pub fn is_moderate(self) -> bool {
        self.is_within(1e100)
    }

    /// Whether it is 0, or its size lies between `1/limit` and `limit`.
    pub fn is_within(self, limit: f64) -> bool {
        self.is_zero() || (limit.recip()..limit).contains(&self.to_f64().abs())
    }

    pub fn is_finite(self) -> bool {
        self.mantissa.is_finite()
    }

    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }
}

impl From<f64> for Scaled {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl Mul for Scaled {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let exponent = self.exponent + other.exponent;
        Self::new(self.mantissa * other.mantissa, exponent)
    }
}

impl Add for Scaled {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (large, small) = if self.exponent >= other.exponent {
            (self, other)
        } else {
            (other, self)
        };
        match large.exponent - small.exponent {
            0 => Self::new(large.mantissa + small.mantissa, large.exponent),
            1 => Self::new(large.mantissa + small.mantissa / BASE, large.exponent),
            _ => large,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_f64_within_its_range() {
        let values = [0.0, 1e-150, -3e-39, 0.4, -7.0, 3.5e38, 1e77, 1e150];
        for a in values {
            for b in values {
                assert_eq!((Scaled::from(a) * Scaled::from(b)).to_f64(), a * b);
                assert_eq!((Scaled::from(a) + Scaled::from(b)).to_f64(), a + b);
            }
        }
    }

    #[test]
    fn an_infinity_never_becomes_a_number() {
        let (infinite, huge) = (Scaled::from(f64::INFINITY), Scaled::from(1e300).power(50));
        for value in [
            infinite + huge,
            infinite * huge.inverse_root(),
            infinite * 0.0.into(),
        ] {
            assert!(!value.to_f64().is_finite());
            assert!(value.inverse_root().to_f64().is_nan());
        }
    }

    #[test]
    fn normalises_values_beyond_f64() {
        for base in [1e-7, 3.0, 1e9] {
            for exponent in [1000, 1001, 1090] {
                let value = Scaled::from(base).power(exponent);
                let unit = value * value.inverse_root() * value.inverse_root();
                assert!((unit.to_f64() - 1.0).abs() < 1e-14);
                assert_eq!(value.to_f64(), base.powi(exponent as i32));
            }
        }
    }
}
