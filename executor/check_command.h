/* `askq check`: the guard alone, with nothing running. */
#pragma once

/* argv[0] is "check". Returns the exit status. */
int check_command(int argc, char **argv);
