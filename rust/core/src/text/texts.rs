//! A batch of texts that the core owns.

#[derive(Default)]
pub struct Texts {
    all: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        self.all.push_str(text);
        self.ends.push(self.all.len());
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, text: usize) -> &str {
        let start = text.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.all[start..self.ends[text]]
    }
}
