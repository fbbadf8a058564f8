//! Works out what a material shows at a point: its textures, factors and vertex colours together.

use foldhash::HashMap;
use glam::{Affine2, Vec2, Vec3, Vec4};
use mesh_core::{
    Adjustment, AlphaMode, ColorSpace, Filter, ImageId, Material, MaterialId, Scene, SourceChannel, Surface,
    TextureRole, TextureUse, Wrap,
};
use mesh_geom::parallel::Jobs;
use mesh_geom::{area_normal, interpolate};
use mesh_image::{Mipmaps, Picture};

use crate::{Error, Result, Selection};

/// Of all the source's textures. Beyond that each is shrunk, since no baked texture could show so many.
const MAX_TEXELS: usize = 1 << 27;

/// What a surface looks like at one point, or on average over a texel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    /// Linear, with the opacity.
    pub color: Vec4,
    pub normal: Vec3,
    /// Ambient occlusion, roughness and metalness.
    pub finish: Vec3,
    pub emission: Vec3,
}

/// An image as some texture slot reads it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ImageUse {
    image: ImageId,
    adjustment: Adjustment,
    is_srgb: bool,
    is_bump: bool,
}

/// A texture slot that is ready to be sampled.
struct Map {
    /// An index into [`Shaders::images`].
    image: usize,
    uv_set: usize,
    transform: Affine2,
    wrap: [Wrap; 2],
    is_nearest: bool,
    strength: f32,
}

/// A material, with its maps.
struct Shader {
    material: Material,
    color: Option<Map>,
    opacity: Option<Map>,
    normal: Option<Map>,
    occlusion: Option<Map>,
    roughness: Option<Map>,
    metallic: Option<Map>,
    emission: Option<Map>,
}

/// The materials of the surfaces that are baked.
pub struct Shaders {
    shaders: HashMap<Option<MaterialId>, Shader>,
    images: Vec<Mipmaps<'static>>,
}

/// A point on a triangle of the source.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    /// It has normals and linear colours, and tangents if its material has a normal map.
    pub surface: &'a Surface,
    pub triangle: usize,
    pub weights: Vec3,
    /// The area of the surface that the sample stands for.
    pub footprint: f32,
}

impl Spot<'_> {
    fn vertices(&self) -> [usize; 3] {
        self.surface.corner_vertices().as_chunks::<3>().0[self.triangle].map(|vertex| vertex as usize)
    }

    fn doubled_area(&self) -> f32 {
        area_normal(self.surface.triangles()[self.triangle].map(|it| self.surface.positions[it as usize])).length()
            as f32
    }
}

impl Shader {
    /// `uses` gets the images that it needs.
    fn new(scene: &Scene, material: &Material, uses: &mut Vec<ImageUse>) -> Self {
        let mut map = |texture: Option<TextureUse>| {
            let texture = texture.filter(|texture| !scene.images[texture.image].data.is_empty())?;
            let mut adjustment = texture.adjustment;
            if texture.role == TextureRole::Opacity {
                adjustment.channel.get_or_insert(SourceChannel::Opacity);
            }
            let is_srgb = texture.color_space() == Some(ColorSpace::Srgb);
            let wanted =
                ImageUse { image: texture.image, adjustment, is_srgb, is_bump: texture.role == TextureRole::Bump };
            let image = uses.iter().position(|&known| known == wanted).unwrap_or(uses.len());
            uses.extend((image == uses.len()).then_some(wanted));
            let sampler = scene.textures[texture.texture].sampler.map(|sampler| &scene.samplers[sampler]);
            Some(Map {
                image,
                uv_set: texture.uv_set,
                transform: Affine2::from_cols_array(&texture.transform.matrix().to_cols_array().map(|it| it as f32)),
                wrap: sampler.map_or(Default::default(), |sampler| sampler.wrap),
                is_nearest: sampler.is_some_and(|sampler| sampler.mag_filter == Some(Filter::Nearest)),
                strength: texture.strength as f32,
            })
        };
        let texture = |role| scene.texture_of(material, role);
        Self {
            material: material.clone(),
            color: map(texture(TextureRole::BaseColor)),
            opacity: map(scene.separate_opacity_of(material)),
            normal: map(texture(TextureRole::Normal).or(texture(TextureRole::Bump))),
            occlusion: map(texture(TextureRole::Occlusion)),
            roughness: map(texture(TextureRole::MetallicRoughness).or(texture(TextureRole::Roughness))),
            metallic: map(texture(TextureRole::MetallicRoughness).or(texture(TextureRole::Metallic))),
            emission: map(texture(TextureRole::Emissive)),
        }
    }
}

fn decode(scene: &Scene, wanted: ImageUse, max_texels: usize) -> Result<Mipmaps<'static>> {
    let image = &scene.images[wanted.image];
    let color_space = if wanted.is_srgb { ColorSpace::Srgb } else { ColorSpace::Linear };
    let name = if image.reference.is_empty() { &image.name } else { &image.reference };
    let failed = |error: mesh_image::Error| Error::invalid(format!("texture '{name}' cannot be baked: {error}"));
    let mut picture =
        wanted.adjustment.apply(mesh_image::decode(&image.data, &image.reference, color_space).map_err(failed)?);
    if wanted.is_bump && picture.is_mostly_grey() {
        picture = mesh_image::normals_from_heights(&picture);
    }
    Mipmaps::owning(picture.shrunk_to(max_texels)).ok_or_else(|| failed(mesh_image::Error::Empty))
}

impl Shaders {
    pub fn of(scene: &Scene, selection: &Selection) -> Result<Self> {
        let mut shaders = HashMap::default();
        let mut uses = Vec::new();
        // A surface without a material is what its vertex colours say, with their alpha.
        let blank = Material { alpha_mode: AlphaMode::Blend, ..Material::named("") };
        for (_, surface) in scene.surfaces().enumerate().filter(|&(number, _)| selection.contains(number)) {
            shaders.entry(surface.material).or_insert_with(|| {
                let material = surface.material.map_or(&blank, |id| &scene.materials[id]);

                Shader::new(scene, material, &mut uses)
            });
        }
        let images = uses.iter().par_map(|&wanted| decode(scene, wanted, MAX_TEXELS / uses.len()));
        Ok(Self { shaders, images: images.collect::<Result<_>>()? })
    }

    pub fn materials(&self) -> impl Iterator<Item = &Material> {
        self.shaders.values().map(|shader| &shader.material)
    }

    /// About how many texels of its colour or normal map `surface` shows, each counted once.
    pub fn texels_of(&self, surface: &Surface) -> f64 {
        let shader = &self.shaders[&surface.material];
        let of_map = |map: &Map| {
            let uvs = surface.uv_set(map.uv_set)?;
            let corners = surface.corner_vertices().as_chunks::<3>().0.iter();
            let area: f64 =
                corners.map(|it| area_normal(it.map(|at| uvs[at as usize].extend(0.0))).length() / 2.0).sum();
            let share = area * f64::from(map.transform.matrix2.determinant().abs());
            Some(share * self.images[map.image].picture().pixels.len() as f64)
        };
        [&shader.color, &shader.normal].into_iter().flatten().filter_map(of_map).fold(0.0, f64::max)
    }

    fn sample(&self, map: &Option<Map>, spot: &Spot) -> Option<Vec4> {
        let map = map.as_ref()?;
        // A viewer reads a missing UV set as zeros.
        let uvs =
            spot.surface.uv_set(map.uv_set).map_or([Vec2::ZERO; 3], |uvs| spot.vertices().map(|vertex| uvs[vertex]));
        let [a, b, c] = uvs.map(|uv| map.transform.transform_point2(uv));
        let image = &self.images[map.image];
        let level =
            image.level(spot.footprint * (b - a).perp_dot(c - a).abs() / spot.doubled_area().max(f32::MIN_POSITIVE));
        let mut uv = interpolate([a, b, c], spot.weights);
        let Picture { width, height, .. } = *image.picture();
        for (axis, texels) in [width as f32, height as f32].into_iter().enumerate() {
            if map.is_nearest && level == 0 {
                uv[axis] = ((uv[axis] * texels).floor() + 0.5) / texels;
            }
            if map.wrap[axis] == Wrap::MirroredRepeat {
                uv[axis] = 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs();
            }
            if map.wrap[axis] != Wrap::Repeat {
                uv[axis] = uv[axis].clamp(0.5 / texels, 1.0 - 0.5 / texels);
            }
        }
        Some(image.sample(uv, level, map.wrap.iter().all(|&wrap| wrap != Wrap::Repeat)))
    }

    /// The linear colour and the opacity at `spot`.
    pub fn color(&self, spot: &Spot) -> Vec4 {
        let shader = &self.shaders[&spot.surface.material];
        let material = &shader.material;
        let mut color = material.base_color.as_vec4() * self.sample(&shader.color, spot).unwrap_or(Vec4::ONE);
        if let Some(colors) = spot.surface.color_sets.first().filter(|colors| !colors.is_empty()) {
            color *= interpolate(spot.vertices().map(|vertex| colors[vertex]), spot.weights);
        }
        color.w *= self.sample(&shader.opacity, spot).map_or(1.0, |opacity| opacity.x);
        color.w = match material.alpha_mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask => f32::from(f64::from(color.w) >= material.alpha_cutoff),
            AlphaMode::Blend => color.w,
        };
        color.w *= material.opacity_of_glass() as f32;
        color.max(Vec4::ZERO).min(Vec4::ONE)
    }

    /// The look at `spot`, whose `color` is known. Its normal is in the coordinates of the mesh.
    pub fn look(&self, spot: &Spot, color: Vec4) -> Look {
        let Shader { material, normal: normal_map, occlusion, roughness, metallic, emission, .. } =
            &self.shaders[&spot.surface.material];
        let (surface, vertices) = (spot.surface, spot.vertices());
        let mut normal = interpolate(vertices.map(|vertex| surface.normals[vertex]), spot.weights);
        if let Some(texel) = self.sample(normal_map, spot)
            && !surface.tangents.is_empty()
        {
            let tangent = interpolate(vertices.map(|vertex| surface.tangents[vertex]), spot.weights);
            let strength = normal_map.as_ref().map_or(1.0, |map| map.strength);
            normal = crate::geometry::gen_tangents::apply_normal_map(normal, tangent, texel.truncate(), strength);
        }
        let occlusion_strength = occlusion.as_ref().map_or(0.0, |map| map.strength);
        let finish = Vec3::new(
            1.0 + occlusion_strength * (self.sample(occlusion, spot).map_or(1.0, |texel| texel.x) - 1.0),
            material.roughness as f32 * self.sample(roughness, spot).map_or(1.0, |texel| texel.y),
            material.metallic as f32 * self.sample(metallic, spot).map_or(1.0, |texel| texel.z),
        );
        // Without its map, the factor would light up the whole surface.
        let unmapped = if material.slot(TextureRole::Emissive).is_some() { Vec4::ZERO } else { Vec4::ONE };
        let emission = material.emissive.as_vec3() * self.sample(emission, spot).unwrap_or(unmapped).truncate();
        Look { color, normal: normal.normalize_or_zero(), finish, emission }
    }
}
