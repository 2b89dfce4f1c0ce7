// System calls that move data, and the functions of stdio that pass them the caller's memory without touching
// it. iostreams end in one or the other.
#include "interpose/pinned_range.hpp"

#include <aio.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <climits>
#include <csignal>
#include <span>

namespace kernelc::interpose {
namespace {

using std::size_t;
constexpr host_access source = host_access::read;
constexpr host_access destination = host_access::write;

/// None where the call itself will refuse them.
std::span<const iovec> parts_of(const iovec* parts, size_t count) {
  return {parts, parts != nullptr && count <= IOV_MAX ? count : 0};
}

void pin_parts(std::span<const iovec> parts, host_access access) {
  for (const iovec& part : parts)
    pin(part.iov_base, part.iov_len, access);
}

void unpin_parts(std::span<const iovec> parts) {
  for (const iovec& part : parts)
    unpin(part.iov_base);
}

class pinned_parts {
public:
  pinned_parts(const iovec* parts, size_t count, host_access access) : parts_(parts_of(parts, count)) {
    pin_parts(parts_, access);
  }
  pinned_parts(const msghdr* message, host_access access)
      : pinned_parts(message != nullptr ? message->msg_iov : nullptr,
                     message != nullptr ? message->msg_iovlen : 0, access) {}
  pinned_parts(const pinned_parts&) = delete;
  pinned_parts& operator=(const pinned_parts&) = delete;
  ~pinned_parts() { unpin_parts(parts_); }

private:
  std::span<const iovec> parts_;
};

class pinned_messages {
public:
  pinned_messages(const mmsghdr* messages, size_t count, host_access access)
      : messages_(messages, messages != nullptr ? count : 0) {
    for (const mmsghdr& message : messages_)
      pin_parts(parts_of(message.msg_hdr.msg_iov, message.msg_hdr.msg_iovlen), access);
  }
  pinned_messages(const pinned_messages&) = delete;
  pinned_messages& operator=(const pinned_messages&) = delete;
  ~pinned_messages() {
    for (const mmsghdr& message : messages_)
      unpin_parts(parts_of(message.msg_hdr.msg_iov, message.msg_hdr.msg_iovlen));
  }

private:
  std::span<const mmsghdr> messages_;
};

void expose_request(const aiocb* request, host_access access) {
  if (request != nullptr)
    expose(const_cast<const void*>(request->aio_buf), request->aio_nbytes, access);
}

void expose_requests(aiocb* const* requests, int count) {
  for (int i = 0; i < count; ++i)
    if (requests[i] != nullptr && requests[i]->aio_lio_opcode != LIO_NOP)
      expose_request(requests[i], requests[i]->aio_lio_opcode == LIO_READ ? destination : source);
}

} // namespace

// Each of these functions has at most six integers or pointers as parameters, which all pass in registers. So
// one signature serves them all, and `preparation` names those that matter by their position.
using word = std::uintptr_t;

template <class T = void>
static const T* as(word value) {
  return static_cast<const T*>(pointer_to(value));
}
static size_t as_count(word value) { return static_cast<unsigned>(value); }

#define KERNELC_FORWARD(name, preparation)                                                                   \
  KERNELC_REPLACE(word, name, word first, word second, word third, word fourth, word fifth, word sixth) {    \
    preparation;                                                                                             \
    return KERNELC_NEXT(name)(first, second, third, fourth, fifth, sixth);                                   \
  }

// (descriptor, data, size, ...)
#define KERNELC_BYTES(name, access) KERNELC_FORWARD(name, const pinned_range data(as(second), third, access))
KERNELC_BYTES(read, destination)
KERNELC_BYTES(pread, destination)
KERNELC_BYTES(pread64, destination)
KERNELC_BYTES(recv, destination)
KERNELC_BYTES(recvfrom, destination)
KERNELC_BYTES(mq_receive, destination)
KERNELC_BYTES(mq_timedreceive, destination)
KERNELC_BYTES(__read_chk, destination)
KERNELC_BYTES(__pread_chk, destination)
KERNELC_BYTES(__pread64_chk, destination)
KERNELC_BYTES(__recv_chk, destination)
KERNELC_BYTES(__recvfrom_chk, destination)
KERNELC_BYTES(write, source)
KERNELC_BYTES(pwrite, source)
KERNELC_BYTES(pwrite64, source)
KERNELC_BYTES(send, source)
KERNELC_BYTES(sendto, source)
KERNELC_BYTES(mq_send, source)
KERNELC_BYTES(mq_timedsend, source)

// (descriptor, parts, count, ...)
#define KERNELC_PARTS(name, access)                                                                          \
  KERNELC_FORWARD(name, const pinned_parts data(as<iovec>(second), as_count(third), access))
KERNELC_PARTS(readv, destination)
KERNELC_PARTS(preadv, destination)
KERNELC_PARTS(preadv64, destination)
KERNELC_PARTS(preadv2, destination)
KERNELC_PARTS(preadv64v2, destination)
KERNELC_PARTS(process_vm_readv, destination)
KERNELC_PARTS(vmsplice, destination) // It goes either way, and what can be written can be read.
KERNELC_PARTS(writev, source)
KERNELC_PARTS(pwritev, source)
KERNELC_PARTS(pwritev64, source)
KERNELC_PARTS(pwritev2, source)
KERNELC_PARTS(pwritev64v2, source)
KERNELC_PARTS(process_vm_writev, source)

KERNELC_FORWARD(recvmsg, const pinned_parts data(as<msghdr>(second), destination))
KERNELC_FORWARD(sendmsg, const pinned_parts data(as<msghdr>(second), source))
KERNELC_FORWARD(recvmmsg, const pinned_messages data(as<mmsghdr>(second), as_count(third), destination))
KERNELC_FORWARD(sendmmsg, const pinned_messages data(as<mmsghdr>(second), as_count(third), source))
KERNELC_FORWARD(getrandom, const pinned_range data(as(first), second, destination))
KERNELC_FORWARD(getentropy, const pinned_range data(as(first), second, destination))

KERNELC_FORWARD(aio_read, expose_request(as<aiocb>(first), destination))
KERNELC_FORWARD(aio_read64, expose_request(as<aiocb>(first), destination))
KERNELC_FORWARD(aio_write, expose_request(as<aiocb>(first), source))
KERNELC_FORWARD(aio_write64, expose_request(as<aiocb>(first), source))
KERNELC_FORWARD(lio_listio, expose_requests(as<aiocb*>(second), static_cast<int>(third)))
KERNELC_FORWARD(lio_listio64, expose_requests(as<aiocb*>(second), static_cast<int>(third)))

KERNELC_FORWARD(setvbuf, keep_on_host(as(second)))
KERNELC_FORWARD(setbuffer, keep_on_host(as(second)))
KERNELC_FORWARD(pthread_attr_setstack, keep_on_host(as(second)))
KERNELC_FORWARD(sigaltstack, keep_on_host(first != 0 ? as<stack_t>(first)->ss_sp : nullptr))

// (data, size, count, file); the checking forms have the room second.
KERNELC_FORWARD(fread, const pinned_range data(as(first), second* third, destination))
KERNELC_FORWARD(fread_unlocked, const pinned_range data(as(first), second* third, destination))
KERNELC_FORWARD(__fread_chk, const pinned_range data(as(first), third* fourth, destination))
KERNELC_FORWARD(__fread_unlocked_chk, const pinned_range data(as(first), third* fourth, destination))
KERNELC_FORWARD(fwrite, const pinned_range data(as(first), second* third, source))
KERNELC_FORWARD(fwrite_unlocked, const pinned_range data(as(first), second* third, source))

} // namespace kernelc::interpose
