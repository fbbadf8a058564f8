//! Builds small glTF files by hand.

use serde_json::Value;

/// Builds a glTF with its data in a URI.
#[derive(Default)]
pub struct Builder {
    bytes: Vec<u8>,
    views: Vec<Value>,
    pub accessors: Vec<Value>,
}

impl Builder {
    pub fn view<T: bytemuck::Pod>(&mut self, values: &[T]) -> usize {
        self.views
            .push(serde_json::json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": size_of_val(values)}));
        self.bytes.extend(bytemuck::cast_slice::<T, u8>(values));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    /// One value for each row.
    pub fn accessor<T: bytemuck::Pod>(&mut self, rows: &[T], component: u32, shape: &str) -> usize {
        let view = self.view(rows);
        self.accessors.push(
            serde_json::json!({"bufferView": view, "componentType": component, "count": rows.len(), "type": shape}),
        );
        self.accessors.len() - 1
    }

    pub fn floats<const N: usize>(&mut self, rows: &[[f32; N]]) -> usize {
        self.accessor(rows, 5126, if N == 16 { "MAT4" } else { ["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1] })
    }

    pub fn triangle(&mut self) -> usize {
        self.floats(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    }

    /// A document of one node and one primitive, with the members of `rest` in place of its own.
    pub fn finish(self, primitive: Value, rest: Value) -> String {
        use base64::Engine;
        let uri = format!(
            "data:application/octet-stream;base64,{}",
            base64::engine::general_purpose::STANDARD.encode(&self.bytes)
        );
        let mut document = serde_json::json!({
            "asset": {"version": "2.0"},
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [primitive]}],
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{"byteLength": self.bytes.len(), "uri": uri}],
        });
        for (key, value) in rest.as_object().into_iter().flatten() {
            document[key] = value.clone();
        }
        document.to_string()
    }
}
