//! Something large that is kept in memory only while it is being used.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

pub struct OnNeed<T>(Mutex<Option<(Arc<T>, Instant)>>);

impl<T> OnNeed<T> {
    #[expect(clippy::new_without_default, reason = "statics need a const constructor")]
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get(&self) -> Option<Arc<T>> {
        let mut slot = self.slot();
        let (value, last_used) = slot.as_mut()?;
        *last_used = Instant::now();
        Some(Arc::clone(value))
    }

    pub fn set(&self, value: T) -> Arc<T> {
        self.get_or_load(|| value)
    }

    pub fn get_or_load(&self, load: impl FnOnce() -> T) -> Arc<T> {
        let mut slot = self.slot();
        let (value, last_used) = slot.get_or_insert_with(|| (Arc::new(load()), Instant::now()));
        *last_used = Instant::now();
        Arc::clone(value)
    }

    pub fn unload_if_idle(&self, idle: Duration) {
        self.slot().take_if(|(value, last_used)| {
            if Arc::strong_count(value) > 1 {
                *last_used = Instant::now();
                return false;
            }
            last_used.elapsed() >= idle
        });
    }

    fn slot(&self) -> MutexGuard<'_, Option<(Arc<T>, Instant)>> {
        self.0.lock().expect("not poisoned")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_unloaded_only_when_nobody_has_used_it_for_a_while() {
        let model = OnNeed::new();
        let in_use = model.set(1);
        model.unload_if_idle(Duration::ZERO);
        drop(in_use);
        model.unload_if_idle(Duration::from_secs(60));
        assert_eq!(*model.get_or_load(|| 2), 1);
        model.unload_if_idle(Duration::ZERO);
        assert_eq!(model.get(), None);
    }
}
