//! How much of the machine this process takes.

/// Lets other threads go ahead of this one and of those that it starts.
pub fn give_way() {
    // Elsewhere the whole process would give way.
    // SAFETY: it takes no pointer.
    #[cfg(target_os = "linux")]
    let _ = unsafe { nix::libc::nice(10) };
}

/// Left alone, glibc lets each thread keep up to 64 MB that it has freed.
pub fn keep_little_in_reserve() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for limit in [nix::libc::M_TRIM_THRESHOLD, nix::libc::M_MMAP_THRESHOLD] {
        // SAFETY: it takes no pointer, and locks what it changes.
        unsafe { nix::libc::mallopt(limit, 2_000_000) };
    }
}

/// glibc keeps freed memory for itself unless it is asked.
pub fn return_memory() {
    // SAFETY: it takes no pointer, and locks what it changes.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let _ = unsafe { nix::libc::malloc_trim(0) };
}
