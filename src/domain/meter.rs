//! Counts what one piece of work spends, against what its library has left today.

use std::sync::{Arc, Mutex, MutexGuard};

use super::{Cause, Failure};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Usage {
    pub tokens: i64,
    pub audio_seconds: i64,
}

/// A day's limits. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    pub tokens: Option<u32>,
    pub minutes: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Meter {
    budget: Budget,
    /// What the library had spent today when the work began.
    earlier: Usage,
    spent: Arc<Mutex<Usage>>,
}

impl Meter {
    pub fn new(budget: Budget, earlier: Usage) -> Self {
        Self { budget, earlier, spent: Arc::default() }
    }

    /// A call's cost is known only afterwards, so the last one may go over.
    pub fn check_tokens(&self) -> Result<(), Failure> {
        match self.budget.tokens {
            Some(limit) if self.earlier.tokens + self.spent().tokens >= limit.into() => {
                Err(Cause::TokenBudget.with(limit))
            }
            _ => Ok(()),
        }
    }

    pub fn spend_tokens(&self, tokens: i64) {
        self.spent().tokens += tokens;
    }

    /// Refuses a recording that is longer than what is left.
    pub fn spend_audio(&self, seconds: f64) -> Result<(), Failure> {
        let mut spent = self.spent();
        let wanted = spent.audio_seconds + seconds.ceil() as i64;
        match self.budget.minutes {
            Some(limit) if self.earlier.audio_seconds + wanted > i64::from(limit) * 60 => {
                Err(Cause::AudioBudget.with(limit))
            }
            _ => {
                spent.audio_seconds = wanted;
                Ok(())
            }
        }
    }

    pub fn total(&self) -> Usage {
        *self.spent()
    }

    fn spent(&self) -> MutexGuard<'_, Usage> {
        self.spent.lock().expect("not poisoned")
    }
}
