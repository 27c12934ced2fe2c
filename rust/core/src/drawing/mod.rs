//! Trees and sequences as SVG. Labels stay text, whatever they hold.

mod logo;
mod markup;
mod tree;

pub use logo::draw_logo;
pub use markup::{AGAINST, FOR, as_markup};
pub use tree::draw_tree;
