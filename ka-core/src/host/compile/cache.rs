//! A bounded cache whose entries are each made once, however many threads want them.

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

pub(crate) struct Cache<K, V> {
    /// Never held while a value is made or dropped.
    slots: RwLock<FxHashMap<K, Arc<Slot<V>>>>,
    capacity: usize,
    /// Only misses and clearing advance it, so that a hit need not.
    clock: AtomicU64,
}

struct Slot<V> {
    value: OnceLock<Arc<V>>,
    /// Held by the thread that makes the value.
    making: Mutex<()>,
    last_used: AtomicU64,
}

impl<K: Copy + Eq + Hash, V> Cache<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { slots: RwLock::default(), capacity, clock: AtomicU64::new(0) }
    }

    /// The value of `key`. If `make` fails or panics nothing is kept, and the next caller tries again.
    #[inline]
    pub fn get_or_make<E>(&self, key: &K, make: impl FnOnce() -> Result<Arc<V>, E>) -> Result<Arc<V>, E> {
        self.get(key).map_or_else(|| self.make(key, make), Ok)
    }

    /// Changes whenever a value may have left.
    #[inline]
    pub fn clock(&self) -> u64 {
        self.clock.load(Relaxed)
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.slots.read().values().filter(|slot| slot.value.get().is_some()).count()
    }

    pub fn clear(&self) {
        let old = std::mem::take(&mut *self.slots.write());
        self.clock.fetch_add(1, Relaxed);
        drop(old);
    }

    #[inline]
    fn get(&self, key: &K) -> Option<Arc<V>> {
        let slots = self.slots.read();
        let slot = slots.get(key)?;
        slot.last_used.store(self.clock.load(Relaxed), Relaxed);
        slot.value.get().cloned()
    }

    #[cold]
    fn make<E>(&self, key: &K, make: impl FnOnce() -> Result<Arc<V>, E>) -> Result<Arc<V>, E> {
        let slot = self.slot(key);
        let _making = slot.making.lock();
        if let Some(value) = slot.value.get() {
            return Ok(value.clone());
        }
        let value = make()?;
        Ok(slot.value.get_or_init(|| value).clone())
    }

    fn slot(&self, key: &K) -> Arc<Slot<V>> {
        let mut slots = self.slots.write();
        let empty = || {
            let last_used = self.clock.fetch_add(1, Relaxed).into();
            Arc::new(Slot { value: OnceLock::new(), making: Mutex::new(()), last_used })
        };
        let slot = slots.entry(*key).or_insert_with(empty).clone();
        let mut evicted = Vec::new();
        while slots.len() > self.capacity {
            // A slot that a thread holds must stay, or its value would be made twice. Failed ones go first.
            let idle = slots.iter().filter(|(_, slot)| Arc::strong_count(slot) == 1);
            let oldest = idle.min_by_key(|(_, slot)| (slot.value.get().is_some(), slot.last_used.load(Relaxed)));
            let Some((&oldest, _)) = oldest else { break };
            evicted.push(slots.remove(&oldest));
        }
        drop(slots);
        slot
    }
}
