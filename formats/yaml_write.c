#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "formats/yaml.h"

static int add_text(yaml_document_t *document, const char *text)
{
    const bool looks_null = !*text || !strcmp(text, "~") || !strcasecmp(text, "null");
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                    looks_null ? YAML_SINGLE_QUOTED_SCALAR_STYLE
                                               : YAML_ANY_SCALAR_STYLE);
}

/* Returns the node's number in the document, or 0. */
static int add_node(yaml_document_t *document, const br_yaml *node)
{
    if (node->kind == BR_YAML_NULL)
        return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)"null", -1,
                                        YAML_PLAIN_SCALAR_STYLE);
    if (node->kind == BR_YAML_TEXT)
        return add_text(document, node->text);
    const bool map = node->kind == BR_YAML_MAP;
    const bool flat = node->first && node->first->kind == BR_YAML_TEXT;
    const int parent =
        map ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE)
            : yaml_document_add_sequence(
                  document, NULL, flat ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    for (const br_yaml *child = node->first; parent && child; child = child->next) {
        const int key = map ? add_text(document, child->key) : 1;
        const int value = add_node(document, child);
        if (!key || !value ||
            !(map ? yaml_document_append_mapping_pair(document, parent, key, value)
                  : yaml_document_append_sequence_item(document, parent, value)))
            return 0;
    }
    return parent;
}

br_status br_yaml_write(const br_yaml *root, FILE *file, br_error *err)
{
    yaml_document_t document;
    yaml_emitter_t emitter;
    if (!yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1))
        return br_fail(err, BR_MEMORY, "out of memory");
    if (!add_node(&document, root) || !yaml_emitter_initialize(&emitter)) {
        yaml_document_delete(&document);
        return br_fail(err, BR_INPUT, "cannot write YAML: a value is not UTF-8 text");
    }
    yaml_emitter_set_output_file(&emitter, file);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    const bool written = yaml_emitter_dump(&emitter, &document) && yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return written ? BR_OK : br_fail(err, BR_IO, "cannot write YAML");
}
