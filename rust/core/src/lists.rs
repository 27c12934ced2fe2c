//! Many short lists in one flat array.

use std::hash::Hash;
use std::ops::{Index, Range};

use hashbrown::HashMap;

#[derive(Clone)]
pub struct Lists<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<T> Lists<T> {
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self {
            starts,
            items: Vec::with_capacity(items),
        }
    }

    /// Sorts `(list, item)` entries into `count` lists, keeping their order within each.
    pub fn bucket(count: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Self
    where
        T: Copy + Default,
    {
        // Shifted by one, so that filling each list moves its cursor to the next list's start.
        let mut starts = vec![0; count + 2];
        entries.clone().for_each(|(list, _)| starts[list + 2] += 1);
        for list in 2..starts.len() {
            starts[list] += starts[list - 1];
        }
        let mut items = vec![T::default(); starts[count + 1]];
        entries.for_each(|(list, item)| {
            items[starts[list + 1]] = item;
            starts[list + 1] += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len());
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, list: usize) -> Option<&[T]> {
        (list < self.len()).then(|| &self[list])
    }

    pub fn get_mut(&mut self, list: usize) -> &mut [T] {
        let span = self.span(list..list + 1);
        &mut self.items[span]
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }

    /// Where a run of lists lies in [`Self::items`].
    #[inline]
    pub fn span(&self, lists: Range<usize>) -> Range<usize> {
        self.starts[lists.start]..self.starts[lists.end]
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: usize) -> &[T] {
        &self.items[self.span(list..list + 1)]
    }
}

/// Lists found by a key.
pub struct Postings<K, T> {
    ids: HashMap<K, u32>,
    lists: Lists<T>,
}

impl<K: Eq + Hash, T> Postings<K, T> {
    /// The list's id and its items.
    #[inline]
    pub fn get(&self, key: K) -> Option<(u32, &[T])> {
        let &id = self.ids.get(&key)?;
        Some((id, &self.lists[id as usize]))
    }
}

pub struct PostingsBuilder<K, T> {
    ids: HashMap<K, u32>,
    lengths: Vec<u32>,
    entries: Vec<(u32, T)>,
}

impl<K, T> Default for PostingsBuilder<K, T> {
    fn default() -> Self {
        Self {
            ids: HashMap::new(),
            lengths: Vec::new(),
            entries: Vec::new(),
        }
    }
}

impl<K: Eq + Hash, T: Copy + Default> PostingsBuilder<K, T> {
    /// Returns the list's id and the item's index in it.
    #[inline]
    pub fn push(&mut self, key: K, item: T) -> (u32, u32) {
        let id = *self.ids.entry(key).or_insert_with(|| {
            self.lengths.push(0);
            self.lengths.len() as u32 - 1
        });
        self.entries.push((id, item));
        self.lengths[id as usize] += 1;
        (id, self.lengths[id as usize] - 1)
    }

    pub fn finish(self) -> Postings<K, T> {
        let entries = self.entries.iter().map(|&(id, item)| (id as usize, item));
        Postings {
            lists: Lists::bucket(self.lengths.len(), entries),
            ids: self.ids,
        }
    }
}

/// For loops that index at random: the compiler does not unroll them past their bounds checks.
#[inline(always)]
pub fn for_each_unrolled<T: Copy>(items: &[T], mut visit: impl FnMut(T)) {
    let (chunks, rest) = items.as_chunks::<4>();
    for &[a, b, c, d] in chunks {
        visit(a);
        visit(b);
        visit(c);
        visit(d);
    }
    rest.iter().copied().for_each(visit);
}
