//! The flags that move the limits on what an input may expand to.

use mesh_core::Limits;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Limit on the decompressed size of a file, beyond 64 times its size [default: 512M]
    #[arg(long, value_name = "SIZE", value_parser = size, hide_short_help = true)]
    max_decoded: Option<u64>,
    /// Limit on the depth of the node hierarchy [default: 4096]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_depth: Option<usize>,
    /// Limit on the memory for expanding instances into separate meshes [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = size, hide_short_help = true)]
    max_instanced: Option<u64>,
    /// Limit on sampled animation frames, each counted once for every 32 bones or meshes [default: 1000000]
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_frames: Option<usize>,
}

impl LimitFlags {
    pub fn apply(&self, limits: &mut Limits) {
        limits.decoded_bytes = self.max_decoded.unwrap_or(limits.decoded_bytes);
        limits.depth = self.max_depth.unwrap_or(limits.depth);
        limits.instanced_bytes = self.max_instanced.unwrap_or(limits.instanced_bytes);
        limits.frames = self.max_frames.unwrap_or(limits.frames);
    }
}

pub fn size(text: &str) -> Result<u64, &'static str> {
    const FORM: &str = "a size is a number of bytes, or ends in K, M, G or T for powers of 1024, as in 1.5G";
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == unit).ok_or(FORM)?;
    let number = number.trim().parse::<f64>().ok().filter(|&number| number >= 0.0).ok_or(FORM)?;
    Ok((number * (1u64 << (10 * power)) as f64) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_in_powers_of_1024() {
        assert_eq!(["7", "2k", "1.5G", "3 MiB", "1TB"].map(size), [7, 2048, 3 << 29, 3 << 20, 1 << 40].map(Ok));
        assert!(["", "G", "-1", "1,5G", "2X", "inf"].map(size).iter().all(Result::is_err));
    }
}
