//! Parsers for the values of flags.

use std::ops::RangeInclusive;

use clap::builder::PossibleValuesParser;
use mesh_core::{Axis, Code};
use mesh_io::Format;
use mesh_ops::Length;
use mesh_ops::inspect::check::Rule;

use crate::text::mistakes::suggestion;

/// A parser for the name or the extension of one of the formats that `fits` accepts.
pub fn format(fits: fn(Format) -> bool) -> impl Fn(&str) -> Result<Format, String> + Clone {
    move |text| {
        Format::named(text.trim_start_matches('.')).filter(|&format| fits(format)).ok_or_else(|| {
            let names = Vec::from_iter(Format::ALL.iter().copied().filter(|&it| fits(it)).map(Format::name));
            let hint = Format::named(text).is_none().then(|| suggestion(text, names.iter().copied()));
            format!("the formats are {}{}", names.join(", "), hint.flatten().unwrap_or_default())
        })
    }
}

/// Stands for every rule or code.
pub const ALL: &str = "all";

fn rule_names() -> impl Iterator<Item = &'static str> {
    Rule::ALL.iter().map(|rule| rule.name()).chain([ALL])
}

pub fn rule() -> PossibleValuesParser {
    PossibleValuesParser::new(rule_names())
}

/// A parser for the code of a warning, or the name of a rule of `check`.
pub fn warning_code() -> PossibleValuesParser {
    let codes = Code::ALL.iter().map(|code| code.name());
    PossibleValuesParser::new(codes.filter(|&code| rule_names().all(|rule| rule != code)).chain(rule_names()))
}

pub fn axis(text: &str) -> Result<Axis, &'static str> {
    match text.trim_start_matches('+') {
        "x" | "X" => Ok(Axis::X),
        "y" | "Y" => Ok(Axis::Y),
        "z" | "Z" => Ok(Axis::Z),
        _ => Err("an axis is x, y or z"),
    }
}

/// A unit of length, in metres.
pub fn unit(text: &str) -> Result<f64, &'static str> {
    Ok(match text.to_ascii_lowercase().as_str() {
        "mm" => 0.001,
        "cm" => 0.01,
        "m" => 1.0,
        "km" => 1000.0,
        "in" | "inch" => 0.0254,
        "ft" => 0.3048,
        number => match number.parse() {
            Ok(meters) if (1e-12..=1e12).contains(&meters) => meters,
            _ => return Err("a unit is mm, cm, m, km, in, ft, or its length in metres"),
        },
    })
}

pub fn color_space(text: &str) -> Result<mesh_core::ColorSpace, &'static str> {
    match &text.to_ascii_lowercase()[..] {
        "srgb" => Ok(mesh_core::ColorSpace::Srgb),
        "linear" => Ok(mesh_core::ColorSpace::Linear),
        _ => Err("a colour space is srgb or linear"),
    }
}

/// A number in `range`, with or without the `prefix` that the file's identifier has.
pub fn version(prefix: &'static str, range: RangeInclusive<u8>) -> impl Fn(&str) -> Result<u8, String> + Clone {
    move |text| {
        let number = text.strip_prefix(prefix).unwrap_or(text).parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("the versions are {} to {}", range.start(), range.end()))
    }
}

pub fn number(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|&number: &f64| (number as f32).is_finite())
        .ok_or_else(|| format!("'{text}' is not a number"))
}

pub fn number_within(text: &str, range: RangeInclusive<f64>) -> Result<f64, String> {
    Some(number(text)?)
        .filter(|number| range.contains(number))
        .ok_or_else(|| format!("it must be from {} to {}", range.start(), range.end()))
}

pub fn frame_rate(text: &str) -> Result<f64, String> {
    number_within(text, 0.001..=10_000.0)
}

pub fn angle(text: &str) -> Result<f64, String> {
    number_within(text, 0.0..=180.0)
}

pub fn not_negative(text: &str) -> Result<f64, String> {
    Some(number(text)?).filter(|&number| number >= 0.0).ok_or_else(|| "it cannot be negative".to_owned())
}

pub fn positive(text: &str) -> Result<f64, String> {
    Some(number(text)?).filter(|&number| number > 0.0).ok_or_else(|| "it must be above 0".to_owned())
}

/// A fraction such as 0.5 or 50%.
pub fn ratio(text: &str) -> Result<f64, String> {
    let ratio = text.strip_suffix('%').map_or_else(|| number(text), |percent| Ok(number(percent)? / 100.0))?;
    if ratio > 0.0 && ratio <= 1.0 { Ok(ratio) } else { Err("it must be above 0 and at most 1".to_owned()) }
}

/// A length in scene units, or a percentage of the bounding-box diagonal.
pub fn length(text: &str) -> Result<Length, String> {
    Ok(match text.strip_suffix('%') {
        Some(percent) => Length::Share(not_negative(percent)? / 100.0),
        None => Length::Units(not_negative(text)?),
    })
}

/// Any count of numbers with commas between them.
pub fn list(text: &str) -> Result<Vec<f64>, String> {
    text.split(',').map(number).collect()
}

fn wide_numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    list(text)?.try_into().map_err(|_| format!("it takes {N} numbers, with commas between them"))
}

/// `N` numbers with commas between them.
pub fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    Ok(wide_numbers(text)?.map(|number| number as f32))
}

pub fn point(text: &str) -> Result<glam::DVec3, String> {
    wide_numbers(text).map(Into::into)
}

/// One factor for all axes, or one for each.
pub fn factors(text: &str) -> Result<glam::DVec3, String> {
    match list(text)?[..] {
        [all] => Ok(glam::DVec3::splat(all)),
        [x, y, z] => Ok(glam::DVec3::new(x, y, z)),
        _ => Err("it takes one number, or three with commas between them".to_owned()),
    }
}

/// An axis such as `z` or `-y`, or a vector, at unit length.
pub fn direction(text: &str) -> Result<glam::DVec3, String> {
    let (sign, name) = text.strip_prefix('-').map_or((1.0, text), |name| (-1.0, name));
    let vector = axis(name).map(|axis| glam::DVec3::AXES[axis as usize] * sign + 0.0).or_else(|_| point(text));
    vector.ok().and_then(glam::DVec3::try_normalize).ok_or_else(|| "it is an axis such as -y, or X,Y,Z".to_owned())
}

/// `NAME=WEIGHT`, or a name alone for a weight of 1.
pub fn weighted_name(text: &str) -> Result<(String, f64), std::convert::Infallible> {
    let weighted = text.rsplit_once('=').and_then(|(name, weight)| Some((name, number(weight).ok()?)));
    let (name, weight) = weighted.unwrap_or((text, 1.0));
    Ok((name.to_owned(), weight))
}

/// `NAME=DIR`.
pub fn package(text: &str) -> Result<(String, std::path::PathBuf), String> {
    let (name, folder) = text.split_once('=').ok_or("it is NAME=DIR")?;
    let folder = std::path::PathBuf::from(folder);
    if folder.is_dir() { Ok((name.to_owned(), folder)) } else { Err("there is no such folder".to_owned()) }
}

/// `NAME=VALUE`, where the value is in radians or in metres, or in degrees if it ends in `deg`.
pub fn joint_value(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.rsplit_once('=').ok_or("it is NAME=VALUE")?;
    let value = match value.strip_suffix("deg") {
        Some(degrees) => number(degrees)?.to_radians(),
        None => number(value)?,
    };
    Ok((name.to_owned(), value))
}
