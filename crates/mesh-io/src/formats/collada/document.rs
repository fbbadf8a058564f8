//! The parsed file: finds elements by id, and names their lines in errors and warnings.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use mesh_core::{Code, Warning, Warnings};
use percent_encoding::percent_decode_str;

use crate::Error;
use crate::budget::Budget;
use crate::text::excerpt;
use crate::xml::{self, Element};

pub type Xml<'a> = &'a Element<'a>;

/// A file with one fault often has it in every mesh, so further warnings of a kind are only counted.
const MAX_WARNINGS_OF_A_KIND: usize = 10;

pub struct Document<'a> {
    pub root: Xml<'a>,
    pub budget: Budget,
    file: &'a xml::Document<'a>,
    /// The elements of each tag and id, in the order of the file. Ids should be unique, but exporters repeat them.
    by_id: HashMap<(&'a str, &'a str), Vec<Xml<'a>>>,
    warnings: RefCell<Vec<Warning>>,
    warned: RefCell<HashSet<String>>,
}

/// `element` and everything below it, in the order of the file.
pub fn descendants(element: Xml<'_>) -> impl Iterator<Item = Xml<'_>> {
    let mut stack = vec![element];
    std::iter::from_fn(move || {
        let next = stack.pop()?;
        stack.extend(next.children.iter().rev());
        Some(next)
    })
}

/// The element that is reached from `element` by the first child of each tag in `path`.
pub fn child_at<'a>(element: Xml<'a>, path: &[&str]) -> Option<Xml<'a>> {
    path.iter().try_fold(element, |parent, tag| parent.child(tag))
}

/// What users call an object.
pub fn name_of(element: Xml<'_>) -> &str {
    ["name", "id", "sid"].into_iter().filter_map(|key| element.attribute(key)).find(|it| !it.is_empty()).unwrap_or("")
}

/// The id in a reference such as `#wheel`. Some exporters leave out the `#`.
pub fn id_in(url: &str) -> &str {
    let url = url.trim();
    url.strip_prefix('#').unwrap_or(url)
}

impl<'a> Document<'a> {
    pub fn new(file: &'a xml::Document<'a>, budget: Budget) -> Self {
        let root = &file.root;
        let mut by_id = HashMap::<_, Vec<Xml>>::default();
        for element in descendants(root) {
            if let Some(id) = element.attribute("id") {
                by_id.entry((element.name, id)).or_default().push(element);
            }
        }
        Self { root, budget, file, by_id, warnings: <_>::default(), warned: <_>::default() }
    }

    /// The elements called `tag` in every library called `library`.
    pub fn library(&self, library: &'static str, tag: &'static str) -> impl Iterator<Item = Xml<'a>> + use<'a> {
        self.root.children_named(library).flat_map(move |library| library.children_named(tag))
    }

    /// The element called `tag` that `url` names. Of several, it is the first one inside or after `scope`.
    pub fn find_near(&self, tag: &str, url: &str, scope: Xml) -> Option<Xml<'a>> {
        let pick = |id: &str| {
            let all = self.by_id.get(&(tag, id))?;
            let place = all.partition_point(|element| element.span.start < scope.span.start).min(all.len() - 1);
            Some(all[place])
        };
        pick(id_in(url)).or_else(|| pick(&percent_decode_str(id_in(url)).decode_utf8_lossy()))
    }

    pub fn find(&self, tag: &str, url: &str) -> Option<Xml<'a>> {
        self.find_near(tag, url, self.root)
    }

    /// The element called `tag` that an attribute of `from` names. Warns if there is none.
    pub fn follow(&self, from: Xml, attribute: &str, tag: &str) -> Option<Xml<'a>> {
        let url = from.attribute(attribute).unwrap_or("");
        let found = self.find(tag, url);
        if found.is_none() {
            self.warn_of_dangling(from, tag, url);
        }
        found
    }

    pub fn warn_of_dangling(&self, from: Xml, tag: &str, url: &str) {
        let code = match tag {
            "material" | "effect" => Code::MissingMaterial,
            "image" => Code::MissingTexture,
            "joint" => Code::MissingBone,
            _ => Code::IgnoredInput,
        };
        let cause = match id_in(url).split_once('#') {
            Some(_) => "is in another file, which is not read",
            None => "is not in the file",
        };
        self.warn(code, from, format!("the {tag} '{}' {cause}", excerpt(id_in(url))));
    }

    /// Adds a warning, unless one with the same message is there.
    pub fn warn(&self, code: Code, element: Xml, message: impl Into<String>) {
        let message = message.into();
        if self.warned.borrow_mut().insert(message.clone()) {
            self.warnings.borrow_mut().push(Warning::new(code, message).at(self.place(element)));
        }
    }

    pub fn hand_over_warnings(&self, warnings: &mut Warnings) {
        let mut counts = HashMap::<Code, usize>::default();
        for warning in self.warnings.take() {
            let count = counts.entry(warning.code).or_default();
            *count += 1;
            if *count <= MAX_WARNINGS_OF_A_KIND {
                warnings.push(warning);
            }
        }
        for code in Code::ALL {
            if let Some(count) = counts.get(code).filter(|&&count| count > MAX_WARNINGS_OF_A_KIND) {
                warnings.add(*code, format!("and {} more of this kind", count - MAX_WARNINGS_OF_A_KIND));
            }
        }
    }

    pub fn place(&self, element: Xml) -> String {
        self.file.place(element)
    }

    pub fn invalid(&self, element: Xml, message: impl Into<String>) -> Error {
        Error::invalid(message).at(self.place(element))
    }

    /// Takes `count` rows of `size` bytes for `element` from the budget.
    pub fn spend(&self, element: Xml, count: usize, size: usize) -> crate::Result<()> {
        self.budget.spend(count, size).map(drop).map_err(|error| error.at(self.place(element)))
    }
}
