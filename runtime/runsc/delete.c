/* delete, and what it takes to leave nothing behind when a pod's containers all end at once. */
#include "runtime/runsc/runsc.h"

#include <dirent.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

/* Well inside the 5 s that containerd gives the delete of a shim that has died. */
#define MEMBERS_TIMEOUT_MS 3000
#define POLL_MS 20

/* runsc keeps ID_sandbox:SANDBOX.state, and a .lock, for each container and for the sandbox. */
static struct strv pod_files(const struct record *record, const char *extension)
{
	const char *sandbox = record->pod.role == POD_MEMBER ? record->pod.sandbox_id : record->id;
	const char *ending = arena_printf(record->arena, "_sandbox:%s.%s", sandbox, extension);
	DIR *root = opendir(record->root);
	struct strv files = { 0 };

	if (!root)
		return files;
	for (const struct dirent *entry; (entry = readdir(root));)
		if (text_ends(entry->d_name, ending))
			strv_add(record->arena, &files,
			         path_from(record->arena, record->root, entry->d_name));
	closedir(root);
	return files;
}

/*
 * When a sandbox dies, containerd deletes it and its members together, and hangs up on their shim
 * as soon as the sandbox is gone. A shim that still has a member then stays for ever.
 */
static void let_members_go_first(const struct record *sandbox)
{
	if (process_is_alive(sandbox->arena, &sandbox->process))
		return;
	for (int waited = 0; waited < MEMBERS_TIMEOUT_MS && pod_files(sandbox, "state").count > 1;
	     waited += POLL_MS)
		usleep(POLL_MS * 1000);
}

/* Deletes in one pod read each other's state, and can make a lock file again as it is removed. */
static void sweep_locks(const struct record *record)
{
	struct strv locks = pod_files(record, "lock");

	if (pod_files(record, "state").count == 0)
		strv_each(lock, &locks)
			unlink(lock);
}

int runsc_delete(struct call *call, struct error *err)
{
	const struct record *record = call->record;

	if (record->pod.role == POD_SANDBOX)
		let_members_go_first(record);
	runsc_member_cancel(call);

	int status = runsc_forward(call, err);

	if (status == 0 && record->pod.role != POD_NONE)
		sweep_locks(record);
	return status;
}
