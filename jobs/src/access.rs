/// The items that have all of `with` and none of `without`. By default, all items.
#[derive(Clone, Debug)]
pub struct Region<K> {
    /// What each has.
    pub with: Vec<K>,
    /// What none has.
    pub without: Vec<K>,
}

impl<K> Default for Region<K> {
    fn default() -> Self {
        Region { with: Vec::new(), without: Vec::new() }
    }
}

impl<K: PartialEq> Region<K> {
    /// Whether an item can be in both.
    pub fn meets(&self, other: &Self) -> bool {
        let excludes = |a: &Self, b: &Self| a.with.iter().any(|key| b.without.contains(key));
        !excludes(self, other) && !excludes(other, self)
    }
}

/// What a job reads and writes. `K` names a piece of data.
#[derive(Clone, Debug)]
pub struct Access<K> {
    reads: Vec<(K, Region<K>)>,
    writes: Vec<(K, Region<K>)>,
    everything: bool,
}

impl<K> Default for Access<K> {
    fn default() -> Self {
        Access { reads: Vec::new(), writes: Vec::new(), everything: false }
    }
}

impl<K: PartialEq> Access<K> {
    /// The access of a job that must run alone.
    pub fn everything() -> Self {
        Access { everything: true, ..Access::default() }
    }

    /// Declares that the job reads `data`.
    pub fn read(&mut self, data: K) {
        self.read_in(data, Region::default());
    }

    /// Declares that the job writes `data`.
    pub fn write(&mut self, data: K) {
        self.write_in(data, Region::default());
    }

    /// Declares that the job reads the `data` of some items only.
    pub fn read_in(&mut self, data: K, region: Region<K>) {
        self.reads.push((data, region));
    }

    /// Declares that the job writes the `data` of some items only.
    pub fn write_in(&mut self, data: K, region: Region<K>) {
        self.writes.push((data, region));
    }

    /// Whether the job was declared to write any of `data`.
    pub fn writes(&self, data: &K) -> bool {
        self.writes.iter().any(|(written, _)| written == data)
    }

    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        let disturbs = |a: &Self, b: &Self| {
            a.writes.iter().any(|(data, region)| {
                b.reads.iter().chain(&b.writes).any(|used| used.0 == *data && used.1.meets(region))
            })
        };
        self.everything || other.everything || disturbs(self, other) || disturbs(other, self)
    }
}
