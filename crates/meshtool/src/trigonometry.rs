//! Stands in for the C library's trigonometry, which `ufbx` calls.
//!
//! One platform's sine differs from another's in its last digit, and FBX stores rotations as angles. A compiler flag
//! could rename the functions, but `cargo install --git` reads no `.cargo/config.toml`. The linker prefers a program's
//! own definitions however it was built.

#![expect(unsafe_code, reason = "C finds these functions by name")]

use std::mem::MaybeUninit;

macro_rules! export {
    ($($name:ident($($argument:ident),*);)*) => {$(
        // SAFETY: it has the signature and the meaning that the C standard gives to the name.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: f64),*) -> f64 {
            libm::$name($($argument),*)
        }
    )*};
}

export! {
    sin(x);
    cos(x);
    tan(x);
    asin(x);
    acos(x);
    atan(x);
    atan2(y, x);
    pow(x, y);
}

// What GCC makes of a sine and a cosine of one angle.
// SAFETY: as above, by GNU's declaration.
#[unsafe(no_mangle)]
extern "C" fn sincos(x: f64, sine: &mut MaybeUninit<f64>, cosine: &mut MaybeUninit<f64>) {
    sine.write(libm::sin(x));
    cosine.write(libm::cos(x));
}

// MinGW has this and `sincos` in one object, so its linker refuses a program that defines only one and calls the other.
// SAFETY: as above.
#[unsafe(no_mangle)]
extern "C" fn sincosf(x: f32, sine: &mut MaybeUninit<f32>, cosine: &mut MaybeUninit<f32>) {
    sine.write(libm::sinf(x));
    cosine.write(libm::cosf(x));
}

#[cfg(test)]
mod tests {
    /// The standard library calls the C functions, as `ufbx` does.
    #[test]
    fn calls_to_the_c_library_arrive_here() {
        for x in (1..2000).map(|step| std::hint::black_box(f64::from(step) / 2000.0)) {
            let ours = [libm::sin, libm::cos, libm::tan, libm::asin, libm::acos, libm::atan].map(|it| it(x));
            assert_eq!([x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan()], ours);
            assert_eq!([x.atan2(0.3), x.powf(0.3)], [libm::atan2(x, 0.3), libm::pow(x, 0.3)]);
        }
    }
}
