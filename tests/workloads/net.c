/* Loopback packets. With one in flight at a time, each is one run of NET_RX on the sender's CPU. */
#include "load.h"
#include "spin_filter.skel.h"

#include <arpa/inet.h>
#include <stdio.h>

static int socket_to_self(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	socklen_t size = sizeof(address);
	int fd = (int)must(socket(AF_INET, SOCK_DGRAM, 0));

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	must(bind(fd, (struct sockaddr *)&address, size));
	must(getsockname(fd, (struct sockaddr *)&address, &size));
	must(connect(fd, (struct sockaddr *)&address, size));
	return fd;
}

static void round_trip(int fd)
{
	char byte = 0;

	must(send(fd, &byte, 1, 0));
	must(recv(fd, &byte, 1, 0));
}

void load_udp(char **arguments)
{
	int fd = socket_to_self();

	for (long left = argument(arguments, 0); left > 0; left--)
		round_trip(fd);
}

/* Prints how long the filter spun, by its own clock. */
void load_udp_filtered(char **arguments)
{
	struct spin_filter *filter = spin_filter__open();
	int fd = socket_to_self();
	int program;

	if (!filter)
		err(1, "cannot open the filter");
	filter->rodata->spin_ns = argument(arguments, 1) * 1000;
	must(spin_filter__load(filter));
	program = bpf_program__fd(filter->progs.spin);
	must(setsockopt(fd, SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(program)));
	for (long left = argument(arguments, 0); left > 0; left--)
		round_trip(fd);
	printf("%llu\n", filter->bss->spun_ns);
	spin_filter__destroy(filter);
}
