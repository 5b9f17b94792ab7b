// A C++ extension that picks representative words under its own distance.
#define PY_SSIZE_T_CLEAN
#include <cymedoids.h>

#include <algorithm>
#include <new>
#include <string>
#include <vector>

namespace {

const cymedoids_api *api;
using Words = std::vector<std::string>;

// The bytes to take off the end of one word and then add, to make the other.
// It runs on several threads at once, and must not throw.
double ending_distance(Py_ssize_t point, Py_ssize_t candidate, void *user) noexcept {
    const Words &words = *static_cast<const Words *>(user);
    const std::string &a = words[point], &b = words[candidate];
    auto [rest_of_a, rest_of_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
    return static_cast<double>((a.end() - rest_of_a) + (b.end() - rest_of_b));
}

PyObject *choose_among(Words &words, Py_ssize_t k) {
    cymedoids_data data =
        cymedoids_function(ending_distance, &words, static_cast<Py_ssize_t>(words.size()));
    data.symmetric = 1;
    cymedoids_call call = cymedoids_new_call();
    // There are at most n medoids: cymedoids refuses a larger k before it writes any.
    std::vector<Py_ssize_t> medoids(words.size()), labels(words.size());
    int status;
    Py_BEGIN_ALLOW_THREADS
    status = api->cluster(&call, &data, k, nullptr, medoids.data(), labels.data(), nullptr);
    Py_END_ALLOW_THREADS
    if (status != CYMEDOIDS_OK) {
        PyErr_SetString(status == CYMEDOIDS_NO_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                        call.message);
        return nullptr;
    }

    PyObject *chosen = PyList_New(k);
    for (Py_ssize_t i = 0; chosen != nullptr && i < k; i++) {
        const std::string &word = words[medoids[i]];
        PyObject *item = PyUnicode_FromStringAndSize(word.data(), word.size());
        if (item == nullptr || PyList_SetItem(chosen, i, item) < 0) Py_CLEAR(chosen);
    }
    return chosen;
}

PyObject *choose(PyObject *, PyObject *arguments) try {
    PyObject *list;
    Py_ssize_t k;
    if (!PyArg_ParseTuple(arguments, "O!n", &PyList_Type, &list, &k)) return nullptr;
    Words words;
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        Py_ssize_t length;
        const char *text = PyUnicode_AsUTF8AndSize(PyList_GetItem(list, i), &length);
        if (text == nullptr) return nullptr;
        words.emplace_back(text, length);
    }
    return choose_among(words, k);
} catch (const std::bad_alloc &) {
    return PyErr_NoMemory();
}

PyMethodDef methods[] = {
    {"choose", choose, METH_VARARGS, "choose(words, k): the k words that stand for a list best."},
    {nullptr, nullptr, 0, nullptr},
};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "words", nullptr, -1, methods};

}  // namespace

PyMODINIT_FUNC PyInit_words() {
    api = cymedoids_import();
    return api == nullptr ? nullptr : PyModule_Create(&definition);
}
