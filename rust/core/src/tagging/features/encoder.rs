//! Numbers the features seen in training, and finds them again in new sentences.
//!
//! A feature's *key* is its template's number followed by the ids of its values.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use hashbrown::HashMap;
use unicode_normalization::{is_nfc, is_nfd};

use super::UNKNOWN;
use super::sentences::Sentences;
use super::templates::{Atom, Templates, UNSET, Values};
use super::views::Transform;
use crate::interner::Interner;
use crate::text::composed;
use crate::{Control, Error, Result};

/// Bounds the memory of a model with very many values and views.
const MOST_SLOTS: usize = 1 << 22;

/// One template's features, for those of up to three atoms. Tagging spends most of its time
/// finding features, and these tables are far smaller than the one of all keys.
struct Shortcut {
    /// For a template of one atom, its column in the encoder's table `direct`.
    column: usize,
    hashed: HashMap<(u64, u32), u32>,
}

#[inline(always)]
fn packed(first: u32, second: u32, third: u32) -> (u64, u32) {
    (u64::from(first) << 32 | u64::from(second), third)
}

pub struct Encoder {
    templates: Templates,
    values: Interner<u8>,
    /// The ids of a file's values that are not in NFC, by their composed forms.
    respelled: HashMap<String, u32>,
    features: Interner<u32>,
    /// By template. Only restoring fills them, since a freshly fitted encoder tags nothing.
    shortcuts: Vec<Shortcut>,
    /// By value, then by template of one atom. A word's features at all distances lie together,
    /// and so cost one trip to memory.
    direct: Vec<u32>,
    direct_width: usize,
    /// By value, then by view: what a cell of that text gives. Tagging fills it in.
    viewed: Vec<AtomicU32>,
    /// How many tokens away the templates read.
    reach: usize,
}

impl Encoder {
    /// Learns the features of tagged sentences. Also returns their ids, by token and template.
    pub fn fit(
        templates: Templates,
        sentences: &Sentences,
        tags: &[u32],
        control: &Control,
    ) -> Result<(Self, Vec<u32>)> {
        let (mut texts, mut features) = (Interner::default(), Interner::default());
        let (mut values, mut key) = (Values::default(), Vec::new());
        let mut ids = Vec::with_capacity(tags.len() * templates.conjunctions.len());
        let mut meter = control.meter();
        for tokens in (0..sentences.count()).map(|sentence| sentences.tokens(sentence)) {
            templates.read(
                sentences,
                tokens.clone(),
                &mut values,
                |text| texts.intern(composed(text).as_bytes()),
                |_| None,
            );
            for token in 0..tokens.len() {
                for template in 0..templates.conjunctions.len() {
                    templates.write_key(
                        template,
                        &values,
                        token,
                        |at| tags[tokens.start + at],
                        &mut key,
                    );
                    ids.push(features.intern(&key));
                }
                meter.spend(templates.conjunctions.len())?;
            }
        }
        Ok((
            Self {
                templates,
                values: texts,
                respelled: HashMap::new(),
                shortcuts: Vec::new(),
                direct: Vec::new(),
                direct_width: 0,
                viewed: Vec::new(),
                reach: 0,
                features,
            },
            ids,
        ))
    }

    /// From what [`Self::values`] and [`Self::keys`] gave.
    pub fn restore(mut templates: Templates, values: &[String], mut keys: &[u32]) -> Result<Self> {
        let uncomposed = (0..).zip(values).filter(|(_, value)| !is_nfc(value));
        let respelled: HashMap<_, _> = uncomposed
            .map(|(id, value)| (composed(value).into_owned(), id))
            .collect();
        // Affixes and shapes that were cut from decomposed words are found only in such words.
        if !respelled.is_empty() && values.iter().all(|value| is_nfd(value)) {
            for view in &mut templates.views {
                view.transforms.insert(0, Transform::Decompose);
            }
        }
        let rows = templates.conjunctions.iter().flatten();
        let rows = rows.map(|(Atom::Cell { row, .. } | Atom::Tag { row })| row.unsigned_abs());
        let slots = 0..(values.len() * templates.views.len()).min(MOST_SLOTS);
        let (mut shortcuts, mut direct_width) = (Vec::new(), 0);
        for atoms in &templates.conjunctions {
            shortcuts.push(Shortcut {
                column: direct_width,
                hashed: HashMap::new(),
            });
            direct_width += usize::from(atoms.len() == 1);
        }
        let mut encoder = Self {
            reach: rows.max().unwrap_or(0),
            viewed: slots.map(|_| AtomicU32::new(UNSET)).collect(),
            shortcuts,
            direct: vec![UNKNOWN; values.len() * direct_width],
            direct_width,
            templates,
            values: Interner::default(),
            respelled,
            features: Interner::default(),
        };
        let mut is_sound = (0..)
            .zip(values)
            .all(|(id, value)| encoder.values.intern(value.as_bytes()) == id);
        while let (true, Some(&template)) = (is_sound, keys.first()) {
            let atoms = encoder.templates.conjunctions.get(template as usize);
            let split = atoms.and_then(|atoms| keys.split_at_checked(1 + atoms.len()));
            let next = encoder.features.len() as u32;
            is_sound = split.is_some_and(|(key, _)| encoder.features.intern(key) == next);
            if let Some((&[template, ref atoms @ ..], _)) = split {
                let shortcut = &mut encoder.shortcuts[template as usize];
                match *atoms {
                    [value] if (value as usize) < values.len() => {
                        encoder.direct[value as usize * direct_width + shortcut.column] = next;
                    }
                    [a] => drop(shortcut.hashed.insert(packed(a, 0, 0), next)),
                    [a, b] => drop(shortcut.hashed.insert(packed(a, b, 0), next)),
                    [a, b, c] => drop(shortcut.hashed.insert(packed(a, b, c), next)),
                    _ => {}
                }
            }
            keys = split.map_or(&[], |(_, rest)| rest);
        }
        is_sound
            .then_some(encoder)
            .ok_or_else(|| Error::invalid("its features are damaged"))
    }

    pub fn values(&self) -> Vec<String> {
        let text = |id| String::from_utf8_lossy(self.values.slice(id)).into_owned();
        (0..self.values.len()).map(text).collect()
    }

    /// The keys of some features, end to end. Restoring numbers them in this order.
    pub fn keys(&self, features: impl Iterator<Item = usize>) -> Vec<u32> {
        features
            .flat_map(|id| self.features.slice(id))
            .copied()
            .collect()
    }

    pub fn feature_count(&self) -> usize {
        self.features.len()
    }

    pub fn template_count(&self) -> usize {
        self.templates.conjunctions.len()
    }

    /// The number of templates that read no tag.
    pub(crate) fn static_count(&self) -> usize {
        let reads_no_tag =
            |atoms: &Vec<Atom>| atoms.iter().all(|atom| matches!(atom, Atom::Cell { .. }));
        self.templates.conjunctions.partition_point(reads_no_tag)
    }

    /// How many tokens away the templates read tags.
    pub(crate) fn tag_reach(&self) -> usize {
        let rows = self
            .templates
            .conjunctions
            .iter()
            .flatten()
            .map(|atom| match atom {
                Atom::Tag { row } => row.unsigned_abs(),
                Atom::Cell { .. } => 0,
            });
        rows.max().unwrap_or(0)
    }

    pub(crate) fn read(&self, sentences: &Sentences, tokens: Range<usize>, values: &mut Values) {
        let id_of = |text: &str| {
            let id = self.values.get(text.as_bytes());
            id.or_else(|| self.id_of_other_spelling(text))
                .unwrap_or(UNKNOWN)
        };
        let views = self.templates.views.len();
        let slots_of = |cell: &str| {
            let id = self.values.get(cell.as_bytes())? as usize;
            self.viewed.get(id * views..(id + 1) * views)
        };
        self.templates
            .read(sentences, tokens, values, id_of, slots_of);
    }

    /// Writes a sentence's features by token, then by template, as [`Self::feature`] gives them
    /// where no tag is known. Going template by template leaves a loop with little to decide.
    pub(crate) fn all_features(&self, values: &Values, padded: &mut Vec<u32>, out: &mut Vec<u32>) {
        let (length, width, reach) = (values.length, self.template_count(), self.reach);
        self.templates.pad(values, reach, padded);
        let ids = |view: usize, row: isize| {
            &padded[view * (length + 2 * reach) + reach.saturating_add_signed(row)..][..length]
        };
        out.resize(length * width, 0);
        for (template, shortcut) in self.shortcuts.iter().enumerate() {
            let features = out.chunks_exact_mut(width).map(|row| &mut row[template]);
            let hashed = |key| shortcut.hashed.get(&key).copied().unwrap_or(UNKNOWN);
            match self.templates.conjunctions[template][..] {
                [Atom::Cell { view, row }] => {
                    for (feature, &id) in features.zip(ids(view, row)) {
                        let direct = self.direct(shortcut, id);
                        *feature = direct.unwrap_or_else(|| hashed(packed(id, 0, 0)));
                    }
                }
                [
                    Atom::Cell { view, row },
                    Atom::Cell {
                        view: other,
                        row: at,
                    },
                ] => {
                    for (feature, (&a, &b)) in
                        features.zip(ids(view, row).iter().zip(ids(other, at)))
                    {
                        *feature = match a.max(b) {
                            UNKNOWN => UNKNOWN,
                            _ => hashed(packed(a, b, 0)),
                        };
                    }
                }
                _ => {
                    let mut key = Vec::new();
                    for (token, feature) in features.enumerate() {
                        *feature = self.feature(template, values, token, |_| 0, &mut key);
                    }
                }
            }
        }
    }

    /// A cell is in NFC, but its lower case or its shape may not be.
    fn id_of_other_spelling(&self, text: &str) -> Option<u32> {
        let text = (!text.is_ascii()).then(|| composed(text))?;
        let id = self.values.get(text.as_bytes());
        id.or_else(|| self.respelled.get(&*text).copied())
    }

    /// None for a value that is no text's, such as a place outside the sentence.
    #[inline(always)]
    fn direct(&self, shortcut: &Shortcut, value: u32) -> Option<u32> {
        let at = value as usize * self.direct_width + shortcut.column;
        self.direct.get(at).copied()
    }

    /// A token's feature under one template; `UNKNOWN` if training never saw it.
    #[inline(always)]
    pub(crate) fn feature(
        &self,
        template: usize,
        values: &Values,
        token: usize,
        tag_at: impl Fn(usize) -> u32,
        key: &mut Vec<u32>,
    ) -> u32 {
        let value = |atom| self.templates.value(atom, values, token, &tag_at);
        let shortcut = &self.shortcuts[template];
        let short_key = match self.templates.conjunctions[template][..] {
            [atom] => match self.direct(shortcut, value(atom)) {
                Some(feature) => return feature,
                None => packed(value(atom), 0, 0),
            },
            [a, b] => packed(value(a), value(b), 0),
            [a, b, c] => packed(value(a), value(b), value(c)),
            _ => {
                self.templates
                    .write_key(template, values, token, &tag_at, key);
                return self.features.get(key).unwrap_or(UNKNOWN);
            }
        };
        shortcut.hashed.get(&short_key).copied().unwrap_or(UNKNOWN)
    }
}
