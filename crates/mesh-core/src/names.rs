use foldhash::HashMap;

/// Hands out names that differ from each other, by adding `_2`, `_3` and so on where needed.
#[derive(Default)]
pub struct UniqueNames {
    /// Each name given out, with the last number tried after it.
    taken: HashMap<String, usize>,
    ignore_case: bool,
}

impl UniqueNames {
    /// For file names, which must differ on systems that ignore case too.
    pub fn ignoring_case() -> Self {
        Self { ignore_case: true, ..Self::default() }
    }

    fn key(&self, name: &str) -> String {
        if self.ignore_case { name.to_lowercase() } else { name.to_owned() }
    }

    /// `wanted` if it is free, else the first free name made from it.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = self.taken.get(&self.key(wanted)).copied().unwrap_or(1);
        while self.taken.contains_key(&self.key(&name)) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        self.taken.insert(self.key(&name), 1);
        self.taken.insert(self.key(wanted), number);
        name
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn repeats_are_numbered() {
        let mut names = super::UniqueNames::ignoring_case();
        assert_eq!(["a", "a_2", "A", "a", "a_2"].map(|name| names.claim(name)), ["a", "a_2", "A_3", "a_4", "a_2_2"]);
    }
}
