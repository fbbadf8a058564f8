//! Looks up the colours, numbers and textures of a material in its effect.

use foldhash::HashMap;
use glam::DVec4;

use super::document::{Document, Xml, child_at, descendants};
use super::numbers::are_finite;
use crate::Result;

/// The common profile of an effect, with the parameters that one material gives it.
pub struct Effect<'d, 'a> {
    document: &'d Document<'a>,
    pub element: Xml<'a>,
    /// The `<phong>`, `<blinn>`, `<lambert>` or `<constant>`.
    pub shader: Xml<'a>,
    parameters: HashMap<&'a str, Xml<'a>>,
}

/// A `<texture>`, and what it leads to.
#[derive(Clone, Copy)]
pub struct Map<'a> {
    pub element: Xml<'a>,
    pub image: Xml<'a>,
    pub sampler: Option<Xml<'a>>,
}

pub fn shader_of(effect: Xml<'_>) -> Option<Xml<'_>> {
    let technique = child_at(effect, &["profile_COMMON", "technique"])?;
    technique.children.iter().find(|child| matches!(child.name, "phong" | "blinn" | "lambert" | "constant"))
}

impl<'d, 'a> Effect<'d, 'a> {
    /// Returns `None` if the effect is not in the file, or only has shader programs.
    pub fn of(document: &'d Document<'a>, material: Xml<'a>) -> Result<Option<Self>> {
        let Some(instance) = material.child("instance_effect") else { return Ok(None) };
        let Some(element) = document.follow(instance, "url", "effect") else { return Ok(None) };
        // Any number of materials may share one effect, which is searched several times for each.
        document.spend(element, descendants(element).count(), size_of::<DVec4>())?;
        let Some(shader) = shader_of(element) else {
            let message = "an effect has no <profile_COMMON>, so its material is plain";
            document.warn(mesh_core::Code::IgnoredInput, element, message);
            return Ok(None);
        };
        let mut parameters = HashMap::default();
        let scopes =
            [Some(element), element.child("profile_COMMON"), child_at(element, &["profile_COMMON", "technique"])];
        for parameter in scopes.into_iter().flatten().flat_map(|scope| scope.children_named("newparam")) {
            parameters.insert(parameter.attribute("sid").unwrap_or(""), parameter);
        }
        for parameter in instance.children_named("setparam") {
            parameters.insert(parameter.attribute("ref").unwrap_or(""), parameter);
        }
        Ok(Some(Self { document, element, shader, parameters }))
    }

    /// The numbers of a property such as `diffuse`, in place or in a parameter.
    fn numbers(&self, property: &str) -> Result<Vec<f64>> {
        let Some(mut holder) = self.shader.child(property) else { return Ok(Vec::new()) };
        if let Some(parameter) = holder.child("param").and_then(|param| self.parameters.get(param.attribute("ref")?)) {
            holder = parameter;
        }
        let value = holder.children.iter().find(|child| matches!(child.name, "color" | "float" | "float3" | "float4"));
        let numbers = value.map_or(Ok(Vec::new()), |value| self.document.floats(value))?;
        Ok(if are_finite(&numbers) { numbers } else { Vec::new() })
    }

    pub fn number(&self, property: &str) -> Result<Option<f64>> {
        Ok(self.numbers(property)?.first().copied())
    }

    pub fn color(&self, property: &str) -> Result<Option<DVec4>> {
        Ok(match self.numbers(property)?[..] {
            [red, green, blue] => Some(DVec4::new(red, green, blue, 1.0)),
            [red, green, blue, alpha, ..] => Some(DVec4::new(red, green, blue, alpha)),
            _ => None,
        })
    }

    /// The texture in `holder`, such as a `<diffuse>`. Warns if it has one whose image is not in the file.
    pub fn map_in(&self, holder: Xml<'a>) -> Option<Map<'a>> {
        let element = holder.child("texture")?;
        // The name should lead to a sampler, that to a surface, and that to an image. Exporters skip any of the steps.
        let mut name = element.attribute("texture").unwrap_or("");
        let mut sampler = None;
        if let Some(parameter) = self.parameters.get(name) {
            sampler = parameter.child("sampler2D");
            let instance = sampler.and_then(|it| it.child("instance_image")).or(parameter.child("sampler_image"));
            let source = sampler.and_then(|it| it.child("source")).map(|source| source.text.trim());
            name = instance.and_then(|it| it.attribute("url")).or(source).unwrap_or(name);
        }
        if let Some(first) = self.parameters.get(name).and_then(|it| child_at(it, &["surface", "init_from"])) {
            name = first.text.trim();
        }
        let image = self.document.find("image", name);
        if image.is_none() {
            self.document.warn_of_dangling(element, "image", name);
        }
        Some(Map { element, image: image?, sampler })
    }

    /// The first element called `tag` anywhere in the effect. Each exporter has its own place for its additions.
    pub fn extra(&self, tag: &str) -> Option<Xml<'a>> {
        descendants(self.element).find(|element| element.name == tag)
    }
}
