/* Usage: resolve NAME. Prints its addresses, as the C library that this is built with finds them.
 */
#include <netdb.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *all = NULL;
	int failure = argc == 2 ? getaddrinfo(argv[1], NULL, &hints, &all) : EAI_FAIL;
	char text[64];

	if (failure) {
		puts(failure == EAI_NONAME ? "no such name" : gai_strerror(failure));
		return 1;
	}
	for (const struct addrinfo *one = all; one; one = one->ai_next)
		if (getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof(text), NULL, 0,
		                NI_NUMERICHOST) == 0)
			puts(text);
	freeaddrinfo(all);
	return 0;
}
