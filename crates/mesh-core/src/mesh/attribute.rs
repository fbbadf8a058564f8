use crate::Stream;

/// The number type of an [`Attribute`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    /// `i8`.
    I8,
    /// `u8`.
    U8,
    /// `i16`.
    I16,
    /// `u16`.
    U16,
    /// `i32`.
    I32,
    /// `u32`.
    U32,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl Component {
    /// Bytes in one number.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

/// How the numbers of one [`Attribute`] row are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One to four numbers.
    Vector(usize),
    /// A square matrix with this many columns, each padded to four bytes.
    Matrix(usize),
}

impl Shape {
    /// Numbers in one row.
    pub fn width(self) -> usize {
        match self {
            Self::Vector(width) => width,
            Self::Matrix(columns) => columns * columns,
        }
    }

    /// Bytes in one row.
    pub fn row_size(self, component: Component) -> usize {
        match self {
            Self::Vector(width) => width * component.size(),
            Self::Matrix(columns) => columns * (columns * component.size()).next_multiple_of(4),
        }
    }
}

/// A stream whose meaning the model does not know, kept in its own number type.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// The name as in glTF, such as `_TEMPERATURE`.
    pub name: String,
    /// The type of each number.
    pub component: Component,
    /// How many numbers make a row.
    pub shape: Shape,
    /// Whether integers stand for fractions of their type's largest value.
    pub normalized: bool,
    /// Little-endian rows, with nothing between them.
    pub data: Stream<u8>,
}

impl Attribute {
    /// Bytes in one row.
    pub fn row_size(&self) -> usize {
        self.shape.row_size(self.component)
    }

    /// Whether `other` has rows of the same type.
    pub fn is_typed_as(&self, other: &Self) -> bool {
        (self.component, self.shape, self.normalized) == (other.component, other.shape, other.normalized)
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.data.len() / self.row_size()
    }

    /// The numbers of one row; none if there is no data.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> + '_ {
        (0..if self.data.is_empty() { 0 } else { self.shape.width() }).map(move |lane| self.value(row, lane))
    }

    /// One number of a row, as a shader gets it.
    pub fn value(&self, row: usize, lane: usize) -> f64 {
        use bytemuck::pod_read_unaligned as read;
        let size = self.component.size();
        let row_size = self.row_size();
        let offset = match self.shape {
            Shape::Vector(_) => lane * size,
            Shape::Matrix(columns) => lane / columns * (row_size / columns) + lane % columns * size,
        };
        let bytes = &self.data[row * row_size + offset..][..size];
        let (value, most): (f64, f64) = match self.component {
            Component::I8 => (read::<i8>(bytes).into(), i8::MAX.into()),
            Component::U8 => (read::<u8>(bytes).into(), u8::MAX.into()),
            Component::I16 => (read::<i16>(bytes).into(), i16::MAX.into()),
            Component::U16 => (read::<u16>(bytes).into(), u16::MAX.into()),
            Component::I32 => (read::<i32>(bytes).into(), i32::MAX.into()),
            Component::U32 => (read::<u32>(bytes).into(), u32::MAX.into()),
            Component::F32 => return read::<f32>(bytes).into(),
            Component::F64 => return read(bytes),
        };
        if self.normalized { (value / most).max(-1.0) } else { value }
    }
}
