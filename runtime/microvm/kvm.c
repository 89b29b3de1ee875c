#include "runtime/microvm/kvm.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "base/file.h"

bool kvm_check(struct error *err)
{
	AUTO_CLOSE int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	AUTO_CLOSE int machine = -1;

	if (kvm < 0 && errno == ENOENT)
		return error_advise(
		        err, "load the kvm module, or enable (nested) virtualization for this node",
		        "/dev/kvm is missing");
	if (kvm >= 0)
		do
			machine = ioctl(kvm, KVM_CREATE_VM, 0);
		while (machine < 0 && errno == EINTR);
	if (machine >= 0)
		return true;
	error_errno(err, "/dev/kvm is unusable");
	return error_remedy(err,
	                    "check that it is KVM's device, and that no other hypervisor runs");
}
