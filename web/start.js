// Every section is drawn by now, so the address's dialog and place can be found.

followDialogs();
arrive();
