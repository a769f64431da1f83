//! Answers a sandboxed program's every request for a socket with one that is connected to its proxy.
//!
//! Landlock can limit ports but not addresses, and checking each `connect` would race with the
//! program's other threads. This way there is nothing to check.

use std::{
    io::{self, IoSlice, IoSliceMut},
    net::TcpStream,
    os::{
        fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd},
        unix::net::UnixStream,
    },
};

use nix::{
    errno::Errno,
    libc,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg},
};

use super::WayOut;

/// The child's end of a line to the thread that supplies it.
pub struct Supplier(UnixStream);

impl Supplier {
    /// The thread ends with the program, or with this if no program is started.
    pub fn start(way_out: WayOut) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        std::thread::Builder::new().name("sandbox".into()).spawn(move || {
            if let Some(requests) = receive(&ours) {
                supply(&requests, way_out);
            }
        })?;
        Ok(Self(theirs))
    }

    pub fn hand_over(&self, requests: OwnedFd) -> io::Result<()> {
        let rights = [ControlMessage::ScmRights(&[requests.as_raw_fd()])];
        Ok(sendmsg::<()>(
            self.0.as_raw_fd(),
            &[IoSlice::new(&[0])],
            &rights,
            MsgFlags::empty(),
            None,
        )
        .map(drop)?)
    }
}

fn receive(line: &UnixStream) -> Option<OwnedFd> {
    let (mut byte, mut space) = ([0], nix::cmsg_space!(RawFd));
    let mut buffers = [IoSliceMut::new(&mut byte)];
    let message =
        recvmsg::<()>(line.as_raw_fd(), &mut buffers, Some(&mut space), MsgFlags::MSG_CMSG_CLOEXEC)
            .ok()?;
    let ControlMessageOwned::ScmRights(received) = message.cmsgs().ok()?.next()? else {
        return None;
    };
    // SAFETY: the kernel has just made this descriptor for this process.
    Some(unsafe { OwnedFd::from_raw_fd(*received.first()?) })
}

fn supply(requests: &OwnedFd, way_out: WayOut) {
    let mut left = way_out.connections;
    while is_asked(requests) {
        // SAFETY: the call wants this plain structure zeroed, and fills it.
        let mut request: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        if control(requests, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request).is_err() {
            continue;
        }
        if left == 0 || give_socket(requests, &request, way_out).is_err() {
            let mut refusal =
                libc::seccomp_notif_resp { id: request.id, val: 0, error: -libc::EMFILE, flags: 0 };
            // The program may have been killed meanwhile.
            let _ = control(requests, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut refusal);
        }
        left = left.saturating_sub(1);
    }
}

/// Waits for a request, or for the last of the program's processes to end.
fn is_asked(requests: &OwnedFd) -> bool {
    let mut watched = [PollFd::new(requests.as_fd(), PollFlags::POLLIN)];
    while poll(&mut watched, PollTimeout::NONE) == Err(Errno::EINTR) {}
    watched[0].revents().is_some_and(|events| events.contains(PollFlags::POLLIN))
}

fn give_socket(
    requests: &OwnedFd,
    request: &libc::seccomp_notif,
    way_out: WayOut,
) -> io::Result<()> {
    let (socket, kind) = (TcpStream::connect(way_out.proxy)?, request.data.args[1] as i32);
    socket.set_nonblocking(kind & libc::SOCK_NONBLOCK != 0)?;
    let mut gift = libc::seccomp_notif_addfd {
        id: request.id,
        flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
        srcfd: socket.as_raw_fd() as u32,
        newfd: 0,
        newfd_flags: (kind & libc::SOCK_CLOEXEC) as u32,
    };
    control(requests, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut gift)
}

fn control<T>(requests: &OwnedFd, operation: libc::Ioctl, argument: &mut T) -> io::Result<()> {
    // SAFETY: each caller gives the structure that its operation takes.
    Ok(Errno::result(unsafe {
        libc::ioctl(requests.as_raw_fd(), operation, std::ptr::from_mut(argument))
    })
    .map(drop)?)
}
