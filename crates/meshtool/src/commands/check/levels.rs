//! Which rules fail an input, which warn and which are off.

use mesh_ops::inspect::check::{Budgets, Rule};

use crate::flags::ReportFlags;
use crate::flags::values::{self, ALL};

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, clap::Args)]
pub struct LevelFlags {
    /// Fail an input for this rule, in any profile and even where it does not show (repeatable). --allow turns a rule off, and a named rule overrides `all`
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = values::rule())]
    deny: Vec<String>,
    /// As --deny, but only warn (repeatable)
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = values::rule(), hide_possible_values = true)]
    warn: Vec<String>,
}

impl LevelFlags {
    /// `None` for a rule that is off. Where flags disagree, the strictest wins.
    pub fn of(&self, rule: Rule, shared: &ReportFlags) -> Option<Level> {
        let lists = [(&self.deny, Some(Level::Error)), (&self.warn, Some(Level::Warning)), (&shared.allow, None)];
        let given = |name: &str| lists.iter().find(|(names, _)| names.iter().any(|it| it == name)).map(|it| it.1);
        // Nobody sets a budget that may be passed.
        let default = if Budgets::default().is_given(rule).is_some() { Level::Error } else { Level::Warning };
        given(rule.name()).or_else(|| given(ALL)).unwrap_or(Some(default))
    }

    /// Whether `--deny` or `--warn` has this name of a rule, or `all`.
    pub fn mentions(&self, name: &str) -> bool {
        self.deny.iter().chain(&self.warn).any(|given| given == name)
    }
}
