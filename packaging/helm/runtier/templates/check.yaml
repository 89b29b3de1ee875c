# A policy that does not load stops Helm before anything has changed.
{{ include "runtier.job" (list . "check" "pre-install,pre-upgrade" 0) }}
