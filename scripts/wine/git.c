// A git.exe that runs the machine's own git, with which the tests make their repositories.
// Wine cannot pass its pipes to a Linux program, so the standard streams go through files.

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

static char *utf8(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *bytes = malloc(size);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, NULL, NULL);
    return bytes;
}

// `text` in UTF-8, as a Linux path if it starts with a drive letter.
static char *for_linux(const wchar_t *text) {
    char *(*unix_name)(const wchar_t *) =
        (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    return text[0] && wcsncmp(text + 1, L":\\", 2) == 0 ? unix_name(text) : utf8(text);
}

static void copy(FILE *from, FILE *to) {
    _setmode(_fileno(from), _O_BINARY);
    _setmode(_fileno(to), _O_BINARY);
    for (int byte; (byte = getc(from)) != EOF;) putc(byte, to);
    fclose(from);
    fclose(to);
}

int wmain(int count, wchar_t **arguments, wchar_t **variables) {
    char *script = "cd \"$1\" && exec <\"$2\" >\"$3\" 2>\"$4\" && shift 4 && exec env \"$@\"";
    char *command[1024] = {"/bin/sh", "-c", script, "sh", for_linux(_wgetcwd(NULL, 0))};
    char **next = command + 5;

    wchar_t folder[MAX_PATH], streams[3][MAX_PATH];
    GetTempPathW(MAX_PATH, folder);
    for (int i = 0; i < 3; i++) {
        GetTempFileNameW(folder, L"git", 0, streams[i]);
        *next++ = for_linux(streams[i]);
    }
    *next++ = "HOME=/nonexistent";
    for (; *variables; variables++)
        if (wcsncmp(*variables, L"GIT_", 4) == 0) *next++ = utf8(*variables);
    *next++ = "git";
    for (int i = 1; i < count; i++) *next++ = for_linux(arguments[i]);

    int (*spawn)(char **, int) =
        (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    copy(stdin, _wfopen(streams[0], L"wb"));
    int status = spawn(command, TRUE);
    copy(_wfopen(streams[1], L"rb"), stdout);
    copy(_wfopen(streams[2], L"rb"), stderr);
    for (int i = 0; i < 3; i++) DeleteFileW(streams[i]);
    return status;
}
