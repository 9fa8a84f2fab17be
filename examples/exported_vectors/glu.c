/* glu and its gradient in float32, on cases from `optest export`. Usage: glu FOLDER
 *
 * It needs no library. The manifest has one case to a line and a safetensors header is flat,
 * so searching the text is enough. It assumes a little-endian machine.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t rank, shape[32], size;
    float *data;
} Tensor;

/* ---- The kernels. x is [outer, 2, half], and out is [outer, half]. ---- */

static void glu(const float *x, float *out, size_t outer, size_t half) {
    for (size_t row = 0; row < outer; row++)
        for (size_t i = 0; i < half; i++) {
            const float *pair = x + 2 * row * half + i;
            out[row * half + i] = pair[0] / (1 + expf(-pair[half]));
        }
}

static void glu_grad(const float *dout, const float *x, float *dx, size_t outer, size_t half) {
    for (size_t row = 0; row < outer; row++)
        for (size_t i = 0; i < half; i++) {
            size_t value = 2 * row * half + i, gate = value + half;
            float sigmoid = 1 / (1 + expf(-x[gate]));
            dx[value] = dout[row * half + i] * sigmoid;
            dx[gate] = dx[value] * x[value] * (1 - sigmoid);
        }
}

/* ---- Files. A safetensors file is the header's length in 8 bytes, a JSON header, then the data. ---- */

static FILE *open_in(const char *root, const char *folder, const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

static void read_exactly(void *into, size_t bytes, FILE *file) {
    if (fread(into, 1, bytes, file) != bytes) {
        fputs("a file ends too soon\n", stderr);
        exit(1);
    }
}

static char *after(const char *text, const char *key) {
    char *found = strstr(text, key);
    return found ? found + strlen(key) : NULL;
}

/* `key` is the tensor's name in quotes. Its data is NULL if the file has no such tensor. */
static Tensor read_tensor(FILE *file, const char *key) {
    Tensor tensor = {.size = 1};
    uint64_t length;
    rewind(file);
    read_exactly(&length, sizeof length, file);
    char *header = calloc(length + 1, 1);
    read_exactly(header, length, file);
    char *entry = after(header, key);
    if (entry) {
        for (char *at = after(entry, "\"shape\":["); *at != ']'; at += *at == ',')
            tensor.size *= tensor.shape[tensor.rank++] = strtoull(at, &at, 10);
        fseek(file, atol(after(entry, "\"data_offsets\":[")), SEEK_CUR);
        tensor.data = calloc(tensor.size + 1, sizeof(float));
        read_exactly(tensor.data, tensor.size * sizeof(float), file);
    }
    free(header);
    return tensor;
}

static void write_tensors(FILE *file, const char **names, const Tensor *tensors, int count) {
    char header[4096], *end = header;
    size_t offset = 0;
    for (int t = 0; t < count; t++) {
        end += sprintf(end, "%c\"%s\":{\"dtype\":\"F32\",\"shape\":[", t ? ',' : '{', names[t]);
        for (size_t axis = 0; axis < tensors[t].rank; axis++)
            end += sprintf(end, "%s%zu", axis ? "," : "", tensors[t].shape[axis]);
        size_t next = offset + tensors[t].size * sizeof(float);
        end += sprintf(end, "],\"data_offsets\":[%zu,%zu]}", offset, next);
        offset = next;
    }
    *end++ = '}';
    uint64_t length = end - header;
    fwrite(&length, sizeof length, 1, file);
    fwrite(header, 1, length, file);
    for (int t = 0; t < count; t++)
        fwrite(tensors[t].data, sizeof(float), tensors[t].size, file);
}

/* ---- One case, then all of them. ---- */

static void run_case(const char *root, const char *folder, long axis) {
    FILE *inputs = open_in(root, folder, "inputs.safetensors", "rb");
    Tensor x = read_tensor(inputs, "\"x\""), dout = read_tensor(inputs, "\"out.cotangent\"");
    fclose(inputs);

    size_t split = axis < 0 ? axis + (long)x.rank : axis, outer = 1;
    for (size_t i = 0; i < split; i++)
        outer *= x.shape[i];
    size_t half = outer ? x.size / outer / 2 : 0;

    Tensor out = x, dx = x;
    out.shape[split] /= 2;
    out.size /= 2;
    out.data = calloc(out.size + 1, sizeof(float));
    dx.data = calloc(dx.size + 1, sizeof(float));
    glu(x.data, out.data, outer, half);
    if (dout.data)
        glu_grad(dout.data, x.data, dx.data, outer, half);

    FILE *outputs = open_in(root, folder, "outputs.safetensors", "wb");
    write_tensors(outputs, (const char *[]){"out", "x.grad"}, (Tensor[]){out, dx}, dout.data ? 2 : 1);
    fclose(outputs);
    free(x.data);
    free(dout.data);
    free(out.data);
    free(dx.data);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: glu FOLDER\n", stderr);
        return 1;
    }
    static char line[1 << 16];
    FILE *manifest = open_in(argv[1], ".", "manifest.json", "r");
    while (fgets(line, sizeof line, manifest)) {
        char folder[256];
        if (strstr(line, "\"op\": \"glu\", \"dtype\": \"float32\"") &&
            sscanf(line, "{\"folder\": \"%255[^\"]", folder) == 1)
            run_case(argv[1], folder, atol(after(line, "\"axis\": ")));
    }
    fclose(manifest);
    return 0;
}
