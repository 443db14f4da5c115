//! Things that are shared by key, for as long as somebody holds them.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, Weak},
};

use crate::lock;

pub struct WeakMap<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K, V> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V> WeakMap<K, V> {
    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> V) -> Arc<V> {
        let mut map = lock(&self.0);
        map.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let made = Arc::new(make());
            map.insert(key.clone(), Arc::downgrade(&made));
            made
        })
    }

    pub fn is_held(&self, key: &K) -> bool {
        lock(&self.0).get(key).is_some_and(|value| value.strong_count() > 0)
    }

    pub fn forget_unheld(&self) {
        lock(&self.0).retain(|_, value| value.strong_count() > 0);
    }
}
